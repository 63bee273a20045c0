"""The limits on a request, the same on every protocol."""

from collections.abc import Iterable, Sequence, Sized

from comity.errors import BadInput, TooLarge

MAX_ITEMS = 1000
MAX_TEXT_BYTES = 262_144
MAX_REQUEST_TEXT_BYTES = 512 * 1024
MAX_BODY_BYTES = 8 * 1024 * 1024
# These two are above what a body of real events can hold, and stop one made of empty objects.
MAX_EVENTS = 125_000
MAX_JSON_VALUES = 750_000


def check_count(field: str, items: Sized) -> None:
    """Refuse more than `MAX_ITEMS` of anything."""
    if len(items) > MAX_ITEMS:
        message = f"{field} has {len(items):,} items; the limit is {MAX_ITEMS:,}"
        raise TooLarge(message, code="too_many_items")


def check_messages(threads: Iterable[Sized]) -> None:
    """Refuse more than `MAX_ITEMS` messages. `threads` gives each thread's messages."""
    if (count := sum(map(len, threads))) > MAX_ITEMS:
        message = f"threads has {count:,} messages in all; the limit is {MAX_ITEMS:,}"
        raise TooLarge(message, code="too_many_items")


def check_events(accounts: Iterable[Sized]) -> None:
    """Refuse more than `MAX_EVENTS` events. `accounts` gives each account's events."""
    if (count := sum(map(len, accounts))) > MAX_EVENTS:
        message = f"accounts has {count:,} events in all; the limit is {MAX_EVENTS:,}"
        raise TooLarge(message, code="too_many_items")


def check_values(count: int, limit: int = MAX_JSON_VALUES) -> None:
    """Refuse too many objects, lists, strings and other values in all."""
    if count > limit:
        message = f"the body has over {limit:,} JSON values. Send them in several requests"
        raise TooLarge(message, code="too_many_items")


def text_bytes(field: str, text: str) -> int:
    """The size of one text in UTF-8, if it is within the limit."""
    try:
        size = len(text) if text.isascii() else len(text.encode())
    except UnicodeEncodeError as error:
        raise BadInput(f"{field} has a lone surrogate at offset {error.start}") from None
    if size > MAX_TEXT_BYTES:
        message = f"{field} has {size:,} bytes; the limit is {MAX_TEXT_BYTES:,}"
        raise TooLarge(message, code="text_too_long")
    return size


def check_total(size: int) -> None:
    """Refuse too many bytes of text in all."""
    if size > MAX_REQUEST_TEXT_BYTES:
        raise TooLarge(
            f"the texts have {size:,} bytes in all; the limit is {MAX_REQUEST_TEXT_BYTES:,}. "
            "Send them in several requests"
        )


def check_texts(texts: Sequence[str]) -> None:
    """Apply every limit to a request's `texts`."""
    check_count("texts", texts)
    check_total(sum(text_bytes(f"texts[{index}]", text) for index, text in enumerate(texts)))

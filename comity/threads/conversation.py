"""Putting a thread in order, and telling its author from its reviewers and from bots."""

from collections.abc import Iterable
from typing import NamedTuple

from comity.api.threads import Message, Role, Thread
from comity.bots.known import is_known_bot

TITLE = -1


class Turn(NamedTuple):
    """A message in its place. `given_at` is its index in the request, or `TITLE`."""

    given_at: int
    role: Role
    bot: bool
    text: str


class Conversation(NamedTuple):
    """A thread's title, if it has one, and then its messages in the order of time."""

    turns: list[Turn]
    warnings: list[str]

    @property
    def spoken(self) -> list[Turn]:
        """The turns that count: those of people."""
        return [turn for turn in self.turns if not turn.bot]


def bot_logins(further: Iterable[str] = ()) -> frozenset[str]:
    """The caller's own bots, as `arrange` compares them."""
    return frozenset(account_of(login) for login in further)


def arrange(thread: Thread, bots: frozenset[str] = frozenset()) -> Conversation:
    """The earliest message's author is the thread's, even if that is a bot."""

    def is_bot(account: str) -> bool:
        return is_known_bot(account) or bool(account and account in bots)

    messages = thread.messages
    order = _order_in_time(messages)
    author = account_of(thread.author or (messages[order[0]].author if messages else None))
    turns: list[Turn] = []
    for index in order:
        message = messages[index]
        account = account_of(message.author)
        opens = not turns and thread.author is None
        role: Role = "author" if opens or (account and account == author) else "reviewer"
        turns.append(Turn(index, role, message.bot or is_bot(account), message.text))
    if thread.title:
        by_bot = is_bot(author) or any(turn.bot for turn in turns if turn.role == "author")
        turns.insert(0, Turn(TITLE, "author", by_bot, thread.title))

    conditions = {
        "no_messages": all(turn.bot for turn in turns),
        "reordered": order != sorted(order),
        "missing_authors": any(message.author is None for message in messages),
    }
    return Conversation(turns, [warning for warning, holds in conditions.items() if holds])


def account_of(login: str | None) -> str:
    """The form under which two logins are the same."""
    return (login or "").strip().removeprefix("@").casefold()


def _order_in_time(messages: list[Message]) -> list[int]:
    """Dated messages are sorted among themselves; one without a date keeps its place."""
    dated = [(m.created_at, index) for index, m in enumerate(messages) if m.created_at]
    earliest_first = (index for _, index in sorted(dated))
    return [next(earliest_first) if m.created_at else index for index, m in enumerate(messages)]

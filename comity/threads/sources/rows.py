"""Threads from Comity's own JSON, and from any table with a row for each message."""

from collections.abc import Mapping
from typing import Any

from comity.errors import BadInput
from comity.files import TEXT, Role, Table, safe_cell
from comity.files.records import as_text, flatten
from comity.threads.conversation import account_of
from comity.threads.model import LABELS
from comity.threads.sources.discussion import Drafts, message_of

THREAD = Role(
    "thread",
    ("thread", "thread_id", "conversation", "conversation_id"),
    rare=("issue_id", "issue_number", "issue", "pull_request_id", "pr_id", "pr_number", "pr"),
)
_MESSAGE_FIELDS = {
    "text": TEXT,
    "author": Role(
        "author",
        ("author", "author.login", "user.login"),
        rare=("user", "login", "username", "from", "sender", "author.name"),
    ),
    "created_at": Role("time", ("created_at",), rare=("created", "date", "time", "timestamp")),
    "bot": Role("mark of a bot", ("bot", "is_bot")),
    "url": Role("address", ("html_url",), rare=("url", "link")),
}
_THREAD_FIELDS = {name: Role(name, (name,)) for name in ("title", *LABELS)}
_OWN_THREAD_FIELDS = _THREAD_FIELDS | {
    "messages": Role("messages", ("messages",)),
    "id": Role("id", ("id", *THREAD.usual)),
    "author": _MESSAGE_FIELDS["author"],
    "url": _MESSAGE_FIELDS["url"],
}
_COLUMNS = _MESSAGE_FIELDS | _THREAD_FIELDS | {"thread": THREAD, "role": Role("role", ("role",))}
_THREADS = {"threads": Role("threads", ("threads",))}


def is_own_json(value: Any) -> bool:
    """Whether a top-level value is a request of `/v1/threads`, or one of its threads."""
    return isinstance(value, dict) and (
        isinstance(_pick(value, _OWN_THREAD_FIELDS).get("messages"), list)
        or isinstance(_pick(value, _THREADS).get("threads"), list)
    )


def read_own_json(values: list[Any], drafts: Drafts, source: str) -> None:
    """Each value is `{"threads": [...]}` or a thread. A request's `bots` are marked as such."""
    count = 0
    for value in values:
        is_request = is_own_json(value) and "threads" in _pick(value, _THREADS)
        listed = value.get("bots") if is_request else None
        bots = {account_of(str(login)) for login in listed} if isinstance(listed, list) else set()
        for thread in _pick(value, _THREADS)["threads"] if is_request else [value]:
            count += 1
            _read_thread(thread, drafts, f"{source}, thread {count}", bots)


def read_table(table: Table, drafts: Drafts) -> None:
    """A row with an empty thread cell belongs with the row above it."""
    found = {name: table.find(role) for name, role in _COLUMNS.items() if name != "text"}
    columns = {name: column for name, column in found.items() if column} | {"text": table.column}
    if "thread" not in columns:
        table.source.note("it has no column named 'thread', so it was read as one thread")
    thread = ""
    for record in table:
        cells = {name: _unguarded(table.text(record, c)) for name, c in columns.items()}
        fields = {name: cell.strip() for name, cell in cells.items() if cell.strip()}
        fields["text"] = cells["text"]
        thread = fields.get("thread", thread)
        draft = drafts.get((table.name, thread), thread)
        # Other tables use `role` for other things, such as "maintainer".
        if (role := fields.get("role", "").lower()) in ("author", "reviewer"):
            fields["author"], draft.author = role, "author"
        draft.add(message_of(fields, f"{table.name}, {record.place}"), fields.get("url", ""))
        draft.title = draft.title or fields.get("title", "")
        draft.url = draft.url or fields.get("url", "").partition("#")[0]
        draft.judge(fields)


def _read_thread(value: Any, drafts: Drafts, place: str, bots: set[str]) -> None:
    fields = _pick(value, _OWN_THREAD_FIELDS) if isinstance(value, dict) else {}
    if not isinstance(fields.get("messages"), list):
        raise BadInput(f"{place}: it needs a list named 'messages'")
    draft = drafts.get(None, as_text(fields.get("id")))
    draft.title, draft.url = as_text(fields.get("title")), as_text(fields.get("url"))
    draft.author = as_text(fields.get("author")) or None
    draft.judge(fields)
    for number, item in enumerate(fields["messages"], 1):
        given = _pick(item, _MESSAGE_FIELDS) if isinstance(item, dict) else {"text": item}
        if isinstance(given.get("author"), int):
            given["author"] = str(given["author"])
        if account_of(as_text(given.get("author"))) in bots:
            given["bot"] = True
        draft.add(message_of(given, f"{place}, message {number}"), as_text(given.get("url")))


def _pick(fields: Mapping[str, Any], roles: Mapping[str, Role]) -> dict[str, Any]:
    """The fields that the roles name, however their keys are spelled."""
    cells = flatten(fields)
    return {name: cells[found[0]] for name, role in roles.items() if (found := role.best(cells))}


def _unguarded(cell: str) -> str:
    """Without the apostrophe that kept a labelling sheet's cell from being a formula."""
    return cell[1:] if cell.startswith("'") and safe_cell(cell[1:]) == cell else cell

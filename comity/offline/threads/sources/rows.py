"""Threads from Comity's own JSON, and from any table with a row for each message."""

import re
from collections.abc import Mapping
from typing import Any

from comity.errors import BadInput
from comity.offline.files import TEXT, Role, Table, original_cell
from comity.offline.files.columns import fold_name
from comity.offline.files.records import as_text, flatten
from comity.offline.threads.sources.discussion import (
    ThreadBuilder,
    ThreadCollector,
    composed,
    message_of,
)
from comity.offline.threads.sources.github import thread_name
from comity.offline.threads.sources.times import orders_shown
from comity.threads.conversation import account_of
from comity.threads.model import LABELS

THREAD = Role(
    "thread",
    ("thread", "thread_id", "conversation", "conversation_id"),
    rare=(
        *("issue_id", "issue_number", "issue", "pull_request_id", "pull_request_number"),
        *("pr_id", "pr_number", "pr", "discussion_id", "topic_id"),
    ),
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
_COLUMNS = {
    **_MESSAGE_FIELDS,
    **_THREAD_FIELDS,
    "thread": THREAD,
    "repository": Role("repository", ("repository", "repo"), rare=("repo_name", "project")),
    "role": Role("role", ("role",)),
}
_THREADS = {"threads": Role("threads", ("threads",))}


def is_own_json(value: Any) -> bool:
    """Whether a top-level value is a request of `/v1/threads`, or one of its threads."""
    return isinstance(value, dict) and (
        isinstance(_pick(value, _OWN_THREAD_FIELDS).get("messages"), list)
        or isinstance(_pick(value, _THREADS).get("threads"), list)
    )


def read_own_json(
    values: list[Any], collector: ThreadCollector, source: str, day_first: bool | None
) -> None:
    """Each value is `{"threads": [...]}` or a thread. A request's `bots` are marked as such."""
    count = 0
    for value in values:
        is_request = is_own_json(value) and "threads" in _pick(value, _THREADS)
        listed = value.get("bots") if is_request else None
        bots = {account_of(str(login)) for login in listed} if isinstance(listed, list) else set()
        for thread in _pick(value, _THREADS)["threads"] if is_request else [value]:
            count += 1
            _read_thread(thread, collector, f"{source}, thread {count}", bots, day_first)


def read_table(table: Table, collector: ThreadCollector, day_first: bool | None) -> None:
    """A row that does not say which thread it is in belongs with the row above it."""
    found = {name: table.find(role) for name, role in _COLUMNS.items() if name != "text"}
    columns = {name: column for name, column in found.items() if column} | {"text": table.column}
    if day_first is None and "created_at" in columns:
        times = (table.text(record, columns["created_at"]) for record in table)
        orders = {order for written in times for order in orders_shown(written)}
        if len(orders) > 1:
            raise BadInput(f"{table.name}: some times start with the day and some with the month")
        day_first = orders.pop() if orders else None
    thread = ""
    for record in table:
        cells = {name: original_cell(table.text(record, c)) for name, c in columns.items()}
        fields = {name: composed(cell.strip()) for name, cell in cells.items() if cell.strip()}
        fields["text"] = cells["text"]
        thread = _thread_of(fields, named="thread" in columns, above=thread)
        builder = collector.get((table.name, thread), thread)
        # Other tables use `role` for other things, such as "maintainer".
        if (role := fold_name(fields.get("role", ""))) in ("author", "reviewer"):
            _take_role(role, fields, builder)
        elif role and "author" not in columns:
            problem = f"{record.place}: the role {fields['role'][:40]!r} is not author or reviewer"
            table.source.note(f"{problem}, so who spoke is unknown", kind="role")
        message = message_of(fields, f"{table.name}, {record.place}", day_first)
        builder.add(message, fields.get("url", ""))
        builder.title = builder.title or fields.get("title", "")
        builder.url = builder.url or fields.get("url", "").partition("#")[0]
        builder.add_labels(fields)
    if len(table) > 1 and not thread:
        table.source.note("no column named 'thread' is filled in, so it was read as one thread")


def _thread_of(fields: Mapping[str, str], *, named: bool, above: str) -> str:
    """Without a column for the thread, a GitHub address or the title tells threads apart."""
    if not named:
        return thread_name(fields) or fields.get("title", above)
    if "thread" not in fields:
        return above
    # Issue 7 of one repository is not issue 7 of another.
    if "repository" in fields and (number := re.fullmatch(r"#?(\d+)(?:\.0)?", fields["thread"])):
        return f"{fields['repository']}#{number[1]}"
    return fields["thread"]


def _take_role(role: str, fields: dict[str, str], builder: ThreadBuilder) -> None:
    """A stated role decides. Names are kept where they can be, since they may be those of bots."""
    name = fields.get("author", role)
    if role == "author" and builder.author in (None, role):
        builder.author = name
    builder.author = builder.author or "author"
    if role == "author":
        fields["author"] = builder.author
    else:
        fields["author"] = role if account_of(name) == account_of(builder.author) else name


def _read_thread(
    value: Any, collector: ThreadCollector, place: str, bots: set[str], day_first: bool | None
) -> None:
    fields = _pick(value, _OWN_THREAD_FIELDS) if isinstance(value, dict) else {}
    if not isinstance(fields.get("messages"), list):
        raise BadInput(f"{place}: it needs a list named 'messages'")
    builder = collector.get(None, as_text(fields.get("id")))
    builder.title, builder.url = as_text(fields.get("title")), as_text(fields.get("url"))
    builder.author = as_text(fields.get("author")) or None
    builder.add_labels(fields)
    for number, item in enumerate(fields["messages"], 1):
        given = _pick(item, _MESSAGE_FIELDS) if isinstance(item, dict) else {"text": item}
        if isinstance(given.get("author"), int):
            given["author"] = str(given["author"])
        if account_of(as_text(given.get("author"))) in bots:
            given["bot"] = True
        message = message_of(given, f"{place}, message {number}", day_first)
        builder.add(message, as_text(given.get("url")))


def _pick(fields: Mapping[str, Any], roles: Mapping[str, Role]) -> dict[str, Any]:
    """The fields that the roles name, however their keys are spelled."""
    cells = flatten(fields)
    return {name: cells[found[0]] for name, role in roles.items() if (found := role.best(cells))}

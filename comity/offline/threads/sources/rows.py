"""Threads from Comity's own JSON, and from any table with a row for each message."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from comity.errors import BadInput
from comity.offline.files import TEXT, Role, Source, Table, original_cell
from comity.offline.files.columns import THREAD, TITLE, fold_name
from comity.offline.files.mail import REPLY_PREFIX, topic_of
from comity.offline.files.platforms.posts import Post, ThreadPart
from comity.offline.files.records import as_text, flatten, is_confidential
from comity.offline.threads.sources.discussion import composed
from comity.offline.threads.sources.github import thread_name
from comity.offline.threads.sources.times import orders_shown
from comity.threads.conversation import account_of
from comity.threads.model import LABELS

_COLUMNS = {
    "author": Role(
        "author",
        ("author", "author.login", "user.login"),
        rare=("user", "login", "username", "from", "sender", "author.name"),
    ),
    "created_at": Role("time", ("created_at",), rare=("created", "date", "time", "timestamp")),
    "bot": Role("mark of a bot", ("bot", "is_bot")),
    "url": Role("address", ("html_url",), rare=("url", "link")),
    "title": Role("title", ("title",), rare=("subject", *TITLE.rare)),
    "thread": THREAD,
    "repository": Role("repository", ("repository", "repo"), rare=("repo_name", "project")),
    **{name: Role(name, (name,)) for name in ("role", *LABELS)},
}
_KEYS = {"text": TEXT, **_COLUMNS, **{n: Role(n, (n,)) for n in ("id", "messages", "threads")}}


def is_own_json(value: Any) -> bool:
    """Whether a top-level value is a request of `/v1/threads`, or one of its threads."""
    fields = _pick(value)
    return isinstance(fields.get("messages"), list) or isinstance(fields.get("threads"), list)


def read_own_json(
    values: list[Any], source: Source, day_first: bool | None
) -> Iterator[ThreadPart]:
    """Each value is `{"threads": [...]}` or a thread. A request's `bots` are marked as such."""
    count = 0
    for value in values:
        threads = _pick(value).get("threads")
        named = value.get("bots") if threads else None
        bots = {account_of(str(login)) for login in named} if isinstance(named, list) else set()
        for given in threads if isinstance(threads, list) else [value]:
            count, thread = count + 1, _pick(given)
            if not isinstance(thread.get("messages"), list):
                raise source.error(f"thread {count}", "it needs a list named 'messages'")
            part = _part(as_text(thread.get("id", thread.get("thread"))))
            part.title, part.url = as_text(thread.get("title")), as_text(thread.get("url"))
            part.author, part.fields = as_text(thread.get("author")), thread
            part.private = is_confidential(given) or is_confidential(value)
            for number, item in enumerate(thread["messages"], 1):
                fields = _pick(item) if isinstance(item, dict) else {"text": item}
                place = f"thread {count}, message {number}"
                if "text" not in fields or isinstance(fields["text"], dict | list):
                    raise source.error(place, "text: Field required, as a string")
                part.posts.append(post := _post(fields, place, day_first))
                post.bot = account_of(post.author) in bots or post.bot
                post.private = isinstance(item, dict) and is_confidential(item)
            yield part


def read_table(table: Table, day_first: bool | None) -> list[ThreadPart]:
    """A row that does not say which thread it is in belongs with the row above it."""
    columns = {name: column for name, role in _COLUMNS.items() if (column := table.find(role))}
    if day_first is None and "created_at" in columns:
        times = (table.text(record, columns["created_at"]) for record in table)
        orders = {order for written in times for order in orders_shown(written)}
        if len(orders) > 1:
            raise BadInput(f"{table.name}: some times start with the day and some with the month")
        day_first = orders.pop() if orders else None
    parts: dict[str, ThreadPart] = {}
    titles: set[tuple[str, str]] = set()
    thread = ""
    for record in table:
        cells = {name: original_cell(table.text(record, c)).strip() for name, c in columns.items()}
        fields = {name: composed(cell) for name, cell in cells.items() if cell}
        fields["text"] = original_cell(table.text(record))
        thread = _thread_of(fields, named="thread" in columns, above=thread)
        part = parts.setdefault(thread, _part(thread))
        # Other tables use `role` for other things, such as "maintainer".
        if (role := fold_name(fields.get("role", ""))) in ("author", "reviewer"):
            _take_role(role, fields, part)
        elif role and "author" not in columns:
            problem = f"{record.place}: the role {fields['role'][:40]!r} is not author or reviewer"
            table.source.note(f"{problem}, so who spoke is unknown", kind="role")
        # Whoever changes the title wrote the new one.
        if (title := fields.get("title")) and (thread, topic_of(title)) not in titles:
            titles.add((thread, topic_of(title)))
            fields["text"] = f"{title}\n\n{fields['text']}" if part.title else fields["text"]
            part.title = part.title or title
        part.posts.append(_post(fields, record.place, day_first))
    if len(table) > 1 and not thread:
        table.source.note("no column named 'thread' is filled in, so it was read as one thread")
    return list(parts.values())


def _part(name: str) -> ThreadPart:
    return ThreadPart(object(), name, has_opening=False)


def _post(fields: dict[str, Any], place: str, day_first: bool | None) -> Post:
    text, author, url = (as_text(fields.get(name)) for name in ("text", "author", "url"))
    post = Post(text, fields, author=author, bot=fields.get("bot") or False, url=url, place=place)
    post.created_at, post.day_first = fields.get("created_at"), day_first
    return post


def _thread_of(fields: Mapping[str, str], *, named: bool, above: str) -> str:
    """Without a column for the thread, a GitHub address or the title tells threads apart."""
    if not named:
        return thread_name(fields) or REPLY_PREFIX.sub("", fields.get("title", above))
    thread = re.sub(r"^(\d+)\.0$", r"\1", fields.get("thread", above))
    # Issue 7 of one repository is not issue 7 of another.
    if "repository" in fields and (number := re.fullmatch(r"#?(\d+)", thread)):
        return f"{fields['repository']}#{number[1]}"
    return thread


def _take_role(role: str, fields: dict[str, str], part: ThreadPart) -> None:
    """A stated role decides. Names are kept where they can be, since they may be those of bots."""
    name = fields.get("author", role)
    if role == "author" and part.author in ("", role):
        part.author = name
    part.author = part.author or "author"
    if role == "author":
        fields["author"] = part.author
    else:
        fields["author"] = role if account_of(name) == account_of(part.author) else name


def _pick(value: Any) -> dict[str, Any]:
    """The fields of an object that have a meaning here, however their keys are spelled."""
    cells = flatten(value) if isinstance(value, dict) else {}
    return {name: cells[found[0]] for name, role in _KEYS.items() if (found := role.best(cells))}

"""Joining the parts of threads, which may come in any order and from several files."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from pydantic import ValidationError

from comity.api.threads import Message, Thread
from comity.errors import BadInput
from comity.offline.files import Source, limits
from comity.offline.files.platforms import posts
from comity.offline.files.platforms.posts import Post, ThreadPart
from comity.offline.threads.sources.times import read_time
from comity.threads.model import LABELS, Label

Placed = tuple[Source | None, ThreadPart]
"""A part with its file, or None if it was fetched."""


class Discussion(Thread):
    """A thread with what a report or a labelling sheet needs besides its messages.

    `heading` is its title. That is the first line of the opening message where the source has
    one, and `title` otherwise. `links` has each message's address or "", and `judgements` any
    labels as written. `partial` says that the source shows that it lacks some messages.
    """

    id: str
    heading: str = ""
    url: str = ""
    links: list[str]
    judgements: dict[Label, list[str]]
    partial: bool = False


def join(placed: Sequence[Placed]) -> list[Discussion]:
    """The threads in the order in which they first appear, without what is private."""
    # Gerrit's comments do not name their change, only the message that they were sent with. Failing
    # that, a part belongs to the thread before it in its file, or else to that file.
    homes = {post.id: part.key for _, part in placed if part.key for post in part.posts if post.id}
    latest: dict[Source | None, Hashable] = {}
    threads: dict[Hashable, list[Placed]] = defaultdict(list)
    for source, part in placed:
        linked = (homes[post.belongs_to] for post in part.posts if post.belongs_to in homes)
        latest[source] = part.key or latest.get(source) or source
        threads[next(linked, latest[source])].append((source, part))

    found: list[Discussion] = []
    left_out: dict[Source | None, Counter[str]] = defaultdict(Counter)
    for key, parts in threads.items():
        coverage, kept = posts.Coverage(), []
        private = any(part.private for _, part in parts)
        for source, part in parts:
            coverage.add(key, part)
            for post in part.posts:
                reason = posts.why_left_out(post, source, private)
                left_out[source][reason] += bool(post.text or post.opens)
                post.text = "" if reason else post.text
                if post.opens or post.text or not (reason or part.has_opening):
                    kept.append(post)
        if not private or all(source and source.private for source, _ in parts):
            found.append(_thread(parts, kept, str(len(found) + 1), coverage.is_partial(key)))
    for source, counts in left_out.items():
        if source:
            posts.note_left_out(source, counts)
    return found


def _thread(parts: list[Placed], kept: list[Post], number: str, partial: bool) -> Discussion:
    # The part that has the title knows the thread's proper name.
    source, main = max(parts, key=lambda placed: (bool(placed[1].title), bool(placed[1].key)))
    opening = [post for post in kept if post.opens][-1:]
    # A later copy of a post, as in an archive that overlaps another, replaces the earlier one.
    written = [*opening, *{post.id or id(post): post for post in kept if not post.opens}.values()]
    for post in opening:
        # A commit message starts with its title already.
        if post.text.partition("\n")[0] != main.title:
            post.text = "\n\n".join(filter(None, (main.title, post.text)))
    names = {post.account: post.author for post in kept if post.account and post.author}
    for post in written:
        post.author = names.get(post.account) or post.author or post.account
        post.place = f"{source.name if source else 'GitHub'}, {post.place or f'thread {main.name}'}"
    judgements = defaultdict(list)
    for fields in (main.fields, *(post.fields for post in written)):
        for label in LABELS:
            if fields.get(label) is not None and (judgement := str(fields[label]).strip()):
                judgements[label].append(judgement)
    messages = [message_of(post, main.day_first) for post in written]
    return Discussion(
        id=main.name or number,
        heading=main.title,
        title=None if opening else main.title,
        url=main.url or next((post.url.partition("#")[0] for post in written if post.url), ""),
        author=messages[0].author if opening else composed(main.author),
        messages=messages,
        links=[post.url for post in written],
        judgements=judgements,
        partial=partial or (main.has_opening and not opening),
    )


def message_of(post: Post, day_first: bool | None = None) -> Message:
    """Validate one post. An error names its place."""
    if len(post.text) > limits.MAX_TEXT_CHARACTERS:
        raise BadInput(f"{post.place}: its text is {limits.over(limits.MAX_TEXT_CHARACTERS)}")
    try:
        time = post.created_at
        time = read_time(time.strip(), day_first) if isinstance(time, str) else time
        fields = {"author": composed(post.author), "text": post.text, "bot": post.bot}
        return Message.model_validate({**fields, "created_at": time})
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{first['loc'][0]}: {first['msg']}"
        if first["loc"] == ("created_at",):
            problem = f"the time {str(time)[:40]!r} is not understood; write 2026-03-31T14:05:00Z"
    except ValueError as error:
        problem = str(error)
    raise BadInput(f"{post.place}: {problem}")


def composed(name: str) -> str:
    """A name in one form, whether "é" was saved as one character or two, or "1" in full width."""
    return unicodedata.normalize("NFKC", name).strip()

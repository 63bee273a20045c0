"""Joining the parts of threads, which may come in any order and from several files."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence

from pydantic import ValidationError

from comity.api.threads import Message, Thread
from comity.errors import BadInput
from comity.offline.files import Source, limits
from comity.offline.files.platforms.posts import Coverage, Post, ThreadPart
from comity.offline.threads.sources.times import read_time
from comity.threads.model import LABELS, Label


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


def join(parts: Sequence[ThreadPart]) -> list[Discussion]:
    """The threads in the order in which they first appear, without what is private."""
    # Gerrit's comments do not name their change, only the message that they were sent with. Failing
    # that, a part belongs to the thread before it in its file, or else to that file.
    homes = {post.id: part.key for part in parts if part.key for post in part.posts if post.id}
    latest: dict[Source | None, Hashable] = {}
    threads: dict[Hashable, list[ThreadPart]] = defaultdict(list)
    for part in parts:
        linked = (homes[post.belongs_to] for post in part.posts if post.belongs_to in homes)
        latest[part.source] = part.key or latest.get(part.source) or part.source
        threads[next(linked, latest[part.source])].append(part)

    found: list[Discussion] = []
    for own in threads.values():
        private = any(part.private for part in own)
        kept = [post for part in own for post in part.readable(in_private_thread=private)]
        if not private or all(part.source and part.source.private for part in own):
            found.append(_thread(own, kept, str(len(found) + 1)))
    for source in filter(None, latest):
        source.note_left_out()
    return found


def _thread(parts: list[ThreadPart], kept: list[Post], number: str) -> Discussion:
    # The part that has the title knows the thread's proper name.
    main = max(parts, key=lambda part: (bool(part.title), bool(part.key)))
    origin = main.source.name if main.source else "GitHub"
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
        post.place = f"{origin}, {post.place or f'thread {main.name}'}"
    judgements = defaultdict(list)
    for fields in (main.fields, *(post.fields for post in written)):
        for label in LABELS:
            if fields.get(label) is not None and (judgement := str(fields[label]).strip()):
                judgements[label].append(judgement)
    messages = [message_of(post) for post in written]
    return Discussion(
        id=main.name or number,
        heading=main.title,
        title=None if opening else main.title,
        url=main.url or next((post.url.partition("#")[0] for post in written if post.url), ""),
        author=messages[0].author if opening else composed(main.author),
        messages=messages,
        links=[post.url for post in written],
        judgements=judgements,
        partial=Coverage(*parts).is_partial or (main.has_opening and not opening),
    )


def message_of(post: Post) -> Message:
    """Validate one post. An error names its place."""
    if len(post.text) > limits.MAX_TEXT_CHARACTERS:
        raise BadInput(f"{post.place}: its text is {limits.over(limits.MAX_TEXT_CHARACTERS)}")
    try:
        time = post.created_at
        time = read_time(time.strip(), post.day_first) if isinstance(time, str) else time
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

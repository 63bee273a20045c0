"""Threads from the exports of Gerrit, GitLab and Discourse."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from comity.offline.files.platforms import Coverage, ThreadPart
from comity.offline.threads.sources.discussion import ThreadCollector, message_of


def read_platform_threads(
    placed: Sequence[tuple[str, ThreadPart]], collector: ThreadCollector
) -> None:
    """Join the parts of each thread. Each part comes with the name of its file, for errors."""
    threads: dict[Hashable, list[tuple[str, ThreadPart]]] = defaultdict(list)
    coverage = Coverage()
    for key, (source, part) in zip(_thread_keys(placed), placed, strict=True):
        threads[key].append((source, part))
        coverage.add(key, part)

    for key, parts in threads.items():
        # The part that has the title knows the thread's proper name.
        main = max((part for _, part in parts), key=lambda part: (bool(part.title), bool(part.key)))
        posts = [(source, post) for source, part in parts for post in part.posts]
        names = {post.account: post.author for _, post in posts if post.account and post.author}
        builder = collector.get(key, main.name)
        builder.title, builder.url = main.title, main.url
        builder.partial, builder.expects_opening = coverage.is_partial(key), True
        for source, post in posts:
            fields = {
                "author": names.get(post.account) or post.author or post.account,
                "text": post.text,
                "created_at": post.created_at,
                "bot": post.bot,
            }
            place = f"{source}, thread {builder.id}"
            if post.opens:
                # A commit message starts with its title, which `open` would repeat.
                first_line, _, rest = post.text.partition("\n")
                if first_line == main.title:
                    fields["text"] = rest.lstrip("\n")
                builder.open(message_of(fields, place), main.title, main.url)
                builder.add_labels(post.fields)
            elif post.text:
                builder.add(message_of(fields, place), identity=post.id)


def _thread_keys(placed: Sequence[tuple[str, ThreadPart]]) -> list[Hashable]:
    """Gerrit's comments do not name their change, only the message that they were sent with.

    Failing that, they belong to the change before them in their file, or else to that file.
    """
    homes = {post.id: part.key for _, part in placed if part.key for post in part.posts if post.id}
    keys: list[Hashable] = []
    latest: dict[str, Hashable] = {}
    for source, part in placed:
        linked = [post.belongs_to for post in part.posts if post.belongs_to]
        home = next((homes[post_id] for post_id in linked if post_id in homes), None)
        latest[source] = part.key or latest.get(source) or ("file", source)
        keys.append(home or latest[source])
    return keys

"""Discourse's topics and posts, from `/t/ID.json`, `/t/ID/posts.json` and `/posts.json`."""

import re
from typing import Any

from comity.offline.files.markup import html_to_markdown
from comity.offline.files.platforms.posts import (
    Post,
    ThreadPart,
    count_at,
    object_at,
    objects_at,
    string_at,
)

# Previews of links, the name above a quotation, and the size under an image.
_GENERATED = "aside.onebox, aside.quote > .title, .lightbox-wrapper"
_QUOTE_TAG = re.compile(r"\[(/?)quote(?:=[^\]\n]*)?\]", re.I)


def read(value: dict[str, Any]) -> list[ThreadPart] | None:
    """A topic, a page of posts, or one post."""
    if _is_post(value):
        return [_loose_post(value)]
    if stream := object_at(value, "post_stream"):
        ids = stream.get("stream")
        posts = objects_at(stream, "posts")
        name = f"topic {string_at(value, 'id') or string_at((posts or [{}])[0], 'topic_id')}"
        topic = ThreadPart(
            ("discourse", name),
            name,
            [_post(post) for post in posts],
            title=string_at(value, "title"),
            size=len(ids) if isinstance(ids, list) else count_at(value, "posts_count"),
        )
        return [topic]
    posts = objects_at(value, "latest_posts") or objects_at(value, "posts")
    if posts and all(map(_is_post, posts)):
        return [_loose_post(post) for post in posts]
    return None


def _is_post(fields: dict[str, Any]) -> bool:
    return {"topic_id", "post_number"} <= fields.keys() and bool(fields.keys() & {"cooked", "raw"})


def _loose_post(post: dict[str, Any]) -> ThreadPart:
    name = f"topic {string_at(post, 'topic_id')}"
    return ThreadPart(
        ("discourse", name), name, [_post(post)], title=string_at(post, "topic_title")
    )


def _post(fields: dict[str, Any]) -> Post:
    if fields.get("user_deleted") is True:
        text = ""
    elif cooked := string_at(fields, "cooked"):
        text = html_to_markdown(cooked, without=_GENERATED)
    else:
        text = _QUOTE_TAG.sub(r"<\1blockquote>", string_at(fields, "raw"))
    return Post(
        text,
        fields,
        id=string_at(fields, "id", "post_number"),
        author=string_at(fields, "username"),
        created_at=string_at(fields, "created_at"),
        # Discourse gives negative numbers to its own accounts, such as system and discobot.
        bot=count_at(fields, "user_id") < 0,
        opens=fields.get("post_number") == 1,
    )

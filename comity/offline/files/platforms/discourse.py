"""Discourse's topics and posts, from `/t/ID.json`, `/t/ID/posts.json` and `/posts.json`."""

import re
from typing import Any

from comity.offline.files.markup import html_to_markdown
from comity.offline.files.platforms.posts import Post, ThreadPart
from comity.offline.files.records import count_at, object_at, objects_at, string_at

# Previews of links, the name above a quotation, and the size under an image.
_GENERATED = "aside.onebox, aside.quote > .title, .lightbox-wrapper"
_QUOTE_TAG = re.compile(r"\[(/?)quote(?:=[^\]\n]{0,200})?\]", re.I)
_NOTICE, _WHISPER = 3, 4  # Values of `post_type`.


def read(value: dict[str, Any]) -> list[ThreadPart] | None:
    """A topic, a page of posts, or one post."""
    if stream := object_at(value, "post_stream"):
        posts = objects_at(stream, "posts")
        number = string_at(value, "id") or string_at((posts or [{}])[0], "topic_id")
        topic = _topic(number, string_at(value, "title"), posts)
        ids = stream.get("stream")
        topic.size = len(ids) if isinstance(ids, list) else count_at(value, "posts_count")
        topic.private = value.get("archetype") == "private_message"
        return [topic]
    posts = objects_at(value, "latest_posts") or objects_at(value, "posts") or [value]
    if all({"topic_id", "post_number"} <= p.keys() and p.keys() & {"cooked", "raw"} for p in posts):
        return [_topic(string_at(p, "topic_id"), string_at(p, "topic_title"), [p]) for p in posts]
    return None


def _topic(number: str, title: str, posts: list[dict[str, Any]]) -> ThreadPart:
    return ThreadPart(("discourse", number), f"topic {number}", list(map(_post, posts)), title)


def _post(fields: dict[str, Any]) -> Post:
    if fields.get("user_deleted") is True:
        text = ""
    elif cooked := string_at(fields, "cooked"):
        text = html_to_markdown(cooked, without=_GENERATED)
    else:
        text = _QUOTE_TAG.sub(r"<\1blockquote>", string_at(fields, "raw"))
    kind = count_at(fields, "post_type")
    return Post(
        text,
        fields,
        id=string_at(fields, "id", "post_number"),
        author=string_at(fields, "username"),
        created_at=string_at(fields, "created_at"),
        # Discourse gives negative numbers to its own accounts, such as system and discobot.
        bot=count_at(fields, "user_id") < 0,
        opens=count_at(fields, "post_number") == 1,
        private=kind == _WHISPER,
        # Discourse puts a sentence of its own in the place of a post that flags have hidden.
        hidden=fields.get("cooked_hidden") is True or kind == _NOTICE,
    )

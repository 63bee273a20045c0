"""The JSON of Gerrit, GitLab and Discourse, recognised by its fields and given one shape."""

from typing import Any

from comity.offline.files.platforms import discourse, gerrit, gitlab, posts


def read_platform(value: Any) -> list[posts.ThreadPart] | None:
    """The parts of threads in one JSON value; None if it is from none of these platforms."""
    for platform in (gerrit, gitlab, discourse) if isinstance(value, dict) else ():
        if (parts := platform.read(value)) is not None:
            return parts
    return None

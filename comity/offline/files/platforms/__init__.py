"""The JSON of Gerrit, GitLab and Discourse, recognised by its fields and given one shape."""

from typing import Any

from comity.offline.files.platforms import discourse, gerrit, gitlab
from comity.offline.files.platforms.posts import Coverage, Post, ThreadPart, describe_partial

__all__ = ["Coverage", "Post", "ThreadPart", "describe_partial", "read_platform"]


def read_platform(value: Any) -> list[ThreadPart] | None:
    """The parts of threads in one JSON value; None if it is from none of these platforms."""
    if isinstance(value, dict):
        for platform in (gerrit, gitlab, discourse):
            if (parts := platform.read(value)) is not None:
                return parts
    return None

"""Talking to GitHub: a client for its APIs, and what a moderator does and sees through it."""

from comity.github.access import GitHub, connect
from comity.github.client import GitHubClient
from comity.github.errors import GitHubError, NotFound, RateLimited
from comity.github.settings import GitHubSettings, read_settings

__all__ = [
    "GitHub",
    "GitHubClient",
    "GitHubError",
    "GitHubSettings",
    "NotFound",
    "RateLimited",
    "connect",
    "read_settings",
]

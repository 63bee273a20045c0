"""A client for GitHub's REST API."""

from comity.github.client import GitHubClient
from comity.github.errors import GitHubError, NotFound, RateLimited
from comity.github.settings import GitHubSettings, read_settings

__all__ = [
    "GitHubClient",
    "GitHubError",
    "GitHubSettings",
    "NotFound",
    "RateLimited",
    "read_settings",
]

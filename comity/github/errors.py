"""The ways in which GitHub fails to answer."""

import math

from comity.errors import Unavailable


class GitHubError(Unavailable):
    """`github_status` is the HTTP status of GitHub's answer, or None when there was none."""

    code = "github_unavailable"

    def __init__(
        self, message: str, github_status: int | None = None, *, code: str | None = None
    ) -> None:
        super().__init__(message, code=code)
        self.github_status = github_status

    @property
    def lasting(self) -> bool:
        """Whether GitHub refused the request, so that sending it again will not help."""
        return self.github_status is not None and self.github_status < 500


class NotFound(GitHubError):
    """The thing does not exist, or the token may not see it."""

    code = "github_not_found"


class NotInstalled(GitHubError):
    """The App has no access to a repository or account."""

    code = "github_not_installed"


class RateLimited(GitHubError):
    """A rate limit lasts longer than the caller is willing to wait."""

    code = "github_rate_limited"

    def __init__(self, retry_after_seconds: float, *, has_token: bool) -> None:
        advice = "" if has_token else ", or set COMITY_GITHUB_TOKEN for a larger quota"
        super().__init__(
            f"GitHub's rate limit is reached; try again in {math.ceil(retry_after_seconds)} s"
            + advice
        )
        self.retry_after_seconds = retry_after_seconds

"""The errors that only moderation has."""

from comity.errors import ComityError, Unavailable


class NotFound(ComityError):
    """There is no such flag, or the service has no database."""

    code = "not_found"
    status = 404


class Conflict(ComityError):
    """The flag is not in the state that the request assumes."""

    code = "conflict"
    status = 409


class SlowDown(Unavailable):
    """A receiver has asked for a pause, which holds for every job of that kind."""

    def __init__(self, message: str, retry_after_seconds: float) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds

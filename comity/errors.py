"""The errors that Comity raises. Each edge translates them once: HTTP, gRPC, the command line."""


class ComityError(Exception):
    """A failure whose message is fit to show to the caller. It never holds a comment's text."""

    code = "internal"
    status = 500

    def __init__(self, message: str, *, code: str | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.status = status or self.status


class BadInput(ComityError):
    """A request, file or setting is malformed or invalid."""

    code = "invalid_request"
    status = 400


class Unauthenticated(ComityError):
    """The key or signature is missing or wrong."""

    code = "unauthenticated"
    status = 401


class TooLarge(ComityError):
    """A request is over one of the documented limits."""

    code = "request_too_large"
    status = 413


class Overloaded(ComityError):
    """The queue is full; the same request may succeed shortly."""

    code = "overloaded"
    status = 429


class Unavailable(ComityError):
    """A runner or an outside service cannot be reached."""

    code = "unavailable"
    status = 503


class DeadlineExceeded(ComityError):
    """The answer was not ready in time."""

    code = "deadline_exceeded"
    status = 504


class BadArtifact(ComityError):
    """A model folder is missing, damaged or from a newer release."""

    code = "bad_artifact"


class InferenceFailed(ComityError):
    """A model could not run on the chosen device or on an input."""

    code = "inference_failed"


BY_STATUS: dict[int, type[ComityError]] = {
    kind.status: kind
    for kind in (BadInput, Unauthenticated, TooLarge, Overloaded, Unavailable, DeadlineExceeded)
}
"""For raising an error again on the other side of a connection."""

"""The refusals that only the review API gives."""

from comity.errors import ComityError


class NotFound(ComityError):
    """There is no such flag, or the service has no database."""

    code = "not_found"
    status = 404


class Conflict(ComityError):
    """The flag is not in the state that the request assumes."""

    code = "conflict"
    status = 409

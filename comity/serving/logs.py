"""Logging: one line a record, with the request's id and never a comment or a key."""

import json
import logging
import random
import re
import sys
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from comity.errors import ComityError
from comity.serving.callers import UNAUTHENTICATED, current_caller
from comity.serving.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_PLAIN_ID = re.compile(r"[\w.:=/+-]{1,128}", re.ASCII)
_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_log = logging.getLogger("comity")
_access = logging.getLogger("comity.access")


def begin_request(given: str | None, caller: str = UNAUTHENTICATED) -> str:
    """Give the current task a request's id and its caller, in place of any that it inherited.

    The id, which is returned, is the given one if that is fit for a log and a header.
    """
    own_id = given if given and _PLAIN_ID.fullmatch(given) else f"{random.getrandbits(64):016x}"
    request_id.set(own_id)
    current_caller.set(caller)
    return own_id


def configure_logging(settings: Settings) -> None:
    """Send every library's records to standard error in the chosen format."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines() if settings.log_format == "json" else _TextLines())
    # Below warnings, HTTP libraries log whole URLs, which can hold keys.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    for name in ("bentoml", "uvicorn.error", "uvicorn.access"):
        logger = logging.getLogger(name)
        logger.handlers.clear()
        # Uvicorn would warn of every malformed request, so a stranger could fill the log.
        logger.setLevel(logging.WARNING if name == "bentoml" else logging.ERROR)
        logger.propagate = name != "uvicorn.access"
    _log.setLevel(settings.log_level.upper())
    _access.setLevel(logging.INFO if settings.access_log else logging.WARNING)


def log_request(route: str, protocol: str, status: int, seconds: float, caller: str) -> None:
    """One line of the access log, if that is on. `route` is a template, never the caller's URL."""
    if _access.isEnabledFor(logging.INFO):
        fields = {"route": route, "protocol": protocol, "status": status, "key": caller}
        _access.info("request", extra={**fields, "duration_ms": round(seconds * 1000, 2)})


def for_caller(error: Exception) -> ComityError:
    """What the caller may be told. An unexpected failure is logged, and said to be just that."""
    if isinstance(error, ComityError):
        # A copy has no traceback, which would keep the request in memory until a collection.
        return ComityError(error.message, code=error.code, status=error.status)
    _log.error("a request failed unexpectedly", exc_info=error)
    return ComityError("the service failed unexpectedly; its log has this request's id")


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    fields = {name: value for name, value in vars(record).items() if name not in _NOT_FIELDS}
    if not fields.get("request_id") and request_id.get():
        fields["request_id"] = request_id.get()
    return fields


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")


def _failure(record: logging.LogRecord) -> str:
    """A traceback with its causes. Most exceptions quote their input, so few keep their message."""
    chain: list[BaseException] = []
    error = record.exc_info[1] if record.exc_info else None
    while error is not None and error not in chain:
        chain.append(error)
        error = error.__cause__ or error.__context__
    lines = []
    for error in reversed(chain):
        kind = type(error)
        plain = isinstance(error, ComityError | OSError) or "onnxruntime" in kind.__module__
        lines += traceback.format_tb(error.__traceback__)
        lines.append(f"{kind.__name__}: {error}\n" if plain else f"{kind.__name__}\n")
    return "".join(lines).rstrip()


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = _failure(record)
        return json.dumps(line, default=str)


class _TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = (f"{name}={value}" for name, value in _fields(record).items())
        line = " ".join([_time(record), record.levelname.lower(), record.getMessage(), *fields])
        # A field may come from a webhook, and must not start a line or steer a terminal.
        line = "".join(one if one.isprintable() else ascii(one)[1:-1] for one in line)
        return f"{line}\n{_failure(record)}" if record.exc_info else line

"""The request and the answer of `/v1/threads`, the same in Python and in JSON."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue
from typing_extensions import TypedDict

from comity.api.detectors import Sensitivity
from comity.api.limits import text_bytes
from comity.api.texts import Language, TextResult

Role = Literal["author", "reviewer"]


def _in_utc(moment: datetime | None) -> datetime | None:
    if moment is None:
        return None
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError("the date is out of range") from error


def _blank_as_missing(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


def _time_or_missing(value: Any) -> Any:
    # Any number would pass for seconds since 1970: a year, 20260331, a spreadsheet's count of days.
    if isinstance(value, str | int | float) and re.fullmatch(r"-?\d{1,8}(?:\.\d*)?", str(value)):
        raise ValueError("write the time as in 2026-03-31T14:05:00Z")
    return _blank_as_missing(value)


Login = Annotated[str | None, BeforeValidator(_blank_as_missing)]


class Message(BaseModel):
    """A description, comment, review or mail. A time without a zone is taken as UTC."""

    model_config = ConfigDict(frozen=True)

    author: Login = None
    text: Annotated[
        str,
        # GitHub gives an empty body as null.
        BeforeValidator(lambda text: "" if text is None else text, str | None),
    ]
    created_at: Annotated[
        datetime | None, BeforeValidator(_time_or_missing), AfterValidator(_in_utc)
    ] = None
    bot: bool = False


class Thread(BaseModel):
    """A conversation. `author` is needed only when the opening message is not among `messages`.

    `title` is an issue's title or a mail's subject, and is read as the author's own words.
    """

    model_config = ConfigDict(frozen=True)

    id: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    author: Login = None
    title: Annotated[str | None, BeforeValidator(_blank_as_missing)] = None
    messages: list[Message] = Field(fail_fast=True)

    def text_sizes(self, name: str) -> list[int]:
        """The bytes in each message and in the title. An error calls the thread `name`."""
        texts = {f"messages[{index}].text": one.text for index, one in enumerate(self.messages)}
        if self.title:
            texts["title"] = self.title
        return [text_bytes(f"{name}.{field}", text) for field, text in texts.items()]


_THREAD: JsonValue = {
    "title": "Retry failed uploads",
    "messages": [
        {"author": "ana", "text": "This adds a retry to the upload step."},
        {"author": "bo", "text": "Only an idiot would retry without a timeout."},
    ],
}


class ThreadsRequest(BaseModel):
    """`bots` names further accounts to leave out; `thresholds` may name any score of the answer."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", json_schema_extra={"example": {"threads": [_THREAD]}}
    )

    threads: list[Thread] = Field(fail_fast=True)
    bots: list[str] = Field(default=[], fail_fast=True)
    thresholds: dict[str, Annotated[float, Field(ge=0, le=1)]] = {}
    sensitivity: Sensitivity | None = None
    language: Language = None


class Constructive(TypedDict):
    """`score` is `baseline` plus every message's contribution. `source` says what computed it."""

    label: Literal["constructive", "not_constructive"]
    score: float
    baseline: float
    source: Literal["combination", "model"]


class Inclusive(TypedDict):
    """`score` is `baseline` plus every message's contribution. `source` says what computed it."""

    label: Literal["inclusive", "not_inclusive"]
    score: float
    baseline: float
    source: Literal["combination", "model"]


class Escalation(TypedDict):
    """`score` is the probability that one of the next three messages is flagged."""

    label: Literal["likely", "unlikely"]
    score: float
    baseline: float
    source: Literal["model", "latest_message"]


class Contribution(TypedDict):
    """How much was added to each of the thread's scores; negative where it was lowered."""

    constructive: float
    inclusive: float
    escalation: float


class MessageResult(TypedDict):
    """`position` is its place in time, from 0. A bot's message is not read: it has no analysis."""

    role: Role
    position: int
    bot: bool
    analysis: NotRequired[TextResult]
    contribution: Contribution


class RoleSummary(TypedDict):
    """Counts of one side's messages, without those of bots. The title is not among `messages`,
    but its labels count for the author.
    """

    messages: int
    flagged: int
    uncivil: int
    toxic: int
    discriminatory: int
    useful: int
    contribution: Contribution


class Roles(TypedDict):
    """`reviewer` is everyone but the thread's author."""

    author: RoleSummary
    reviewer: RoleSummary


class ThreadResult(TypedDict):
    """`messages` is in the order of the request, and `first_flagged` is an index into it.

    `assessed` is false when no person's words could be read. The scores are then 0, and the labels
    say nothing. `flagged` and `severity` are those of the worst message, or of the title, which is
    answered like a message at position -1.
    """

    id: NotRequired[str]
    assessed: bool
    flagged: bool
    severity: float
    constructive: Constructive
    inclusive: Inclusive
    escalation: Escalation
    roles: Roles
    first_flagged: NotRequired[int]
    title: NotRequired[MessageResult]
    messages: list[MessageResult]
    warnings: list[str]


class ThreadsResponse(TypedDict):
    """Results in the order of the threads, and the version of every model behind them."""

    results: list[ThreadResult]
    models: dict[str, str]

"""The requests and answers of the review API."""

from datetime import date, datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator
from typing_extensions import TypedDict

from comity.moderation.policy import FlaggingDetector

Status = Literal["open", "confirmed", "dismissed", "cleared", "deleted"]
DECIDABLE: tuple[Status, ...] = ("open", "confirmed", "dismissed")
"""In the other two, the text that was flagged is no longer on the platform."""
Origin = Literal["model", "report", "suggestion"]
DecisionName = Literal["confirm", "dismiss", "undo"]
JobKind = Literal["score", "callback", "label"]
JOB_KINDS: tuple[JobKind, ...] = get_args(JobKind)
MAX_ID = 2**63 - 1

_Detectors = Annotated[list[FlaggingDetector], Field(min_length=1)]
_Ids = Annotated[list[Annotated[int, Field(ge=1, le=MAX_ID)]], Field(min_length=1)]
_Login = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=255)]


class _Query(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repository: str | None = None


class FlagQuery(_Query):
    """Which flags to list."""

    status: Status = "open"
    detector: FlaggingDetector | None = None
    limit: int = Field(default=50, ge=1, le=200)
    cursor: str | None = None


class TrendQuery(_Query):
    """The latest `count` days or weeks."""

    detector: FlaggingDetector | None = None
    period: Literal["day", "week"] = "week"
    count: int = Field(default=12, ge=1, le=366)


class ThresholdsQuery(_Query):
    """The detector whose threshold is in question."""

    detector: FlaggingDetector


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class DecisionRequest(_Body):
    """`detectors` confirms just those. With `revision`, an edit since then is a conflict."""

    decision: DecisionName
    detectors: _Detectors | None = None
    revision: int | None = None

    @model_validator(mode="after")
    def _check_detectors(self) -> Self:
        if self.detectors and self.decision != "confirm":
            raise ValueError("detectors goes only with the decision confirm")
        return self


class ReportRequest(_Body):
    """A post that `detectors` should have flagged. `url` and `author` let it be erased later."""

    text: str = Field(pattern=r"\S")
    detectors: _Detectors
    url: Annotated[str, Field(pattern=r"^https?://\S+$", max_length=2000)] | None = None
    author: _Login | None = None


class ErasureRequest(_Body):
    """An account's name, on any platform."""

    author: _Login


class RetryRequest(_Body):
    """Without `ids`, every job that is waiting."""

    ids: _Ids | None = None


class DiscardRequest(_Body):
    """The jobs to give up on."""

    ids: _Ids


class Decision(TypedDict):
    """`detectors` says of each whether it applies to the text of that `revision`."""

    decision: DecisionName
    detectors: dict[str, bool]
    moderator: str
    decided_at: datetime
    revision: int


class Flag(TypedDict):
    """`texts` and `results` have a `body`, a `title` or both. `text` is those texts joined."""

    id: int
    status: Status
    origin: Origin
    revision: int
    created_at: datetime
    text: str | None
    texts: dict[str, str] | None
    source: dict[str, Any]
    score: float
    detectors: list[str]
    labels: list[str]
    results: dict[str, Any]
    models: dict[str, str]
    decisions: list[Decision]


class FlagPage(TypedDict):
    """`next` is the cursor of the following page, if there is one."""

    flags: list[Flag]
    next: str | None


class Overview(TypedDict):
    """Who is asking, what waits, and what can be filtered by."""

    moderator: str
    open_flags: int
    failing_jobs: int
    repositories: list[str]
    detectors: list[str]
    retention_days: float


class Period(TypedDict):
    """`flags` are the models' own. `reported` are the posts that they missed."""

    start: date
    posts: int
    flags: int
    confirmed: int
    dismissed: int
    reported: int
    flags_per_100_posts: float | None
    confirmed_share: float | None


class Trend(TypedDict):
    """Oldest first."""

    periods: list[Period]


class ThresholdEffect(TypedDict):
    """How many of the confirmed and of the dismissed posts score at least `threshold`."""

    threshold: float
    confirmed: int
    dismissed: int


class Thresholds(TypedDict):
    """`confirmed` and `dismissed` count the decided posts that `model` scored."""

    detector: str
    model: str
    in_use: float
    confirmed: int
    dismissed: int
    thresholds: list[ThresholdEffect]


class FailingJob(TypedDict):
    """`error` is that of the latest attempt that ended."""

    id: int
    kind: JobKind
    repository: str | None
    url: str | None
    attempts: int
    error: str | None
    created_at: datetime
    next_attempt_at: datetime


class FailingJobs(TypedDict):
    """The oldest hundred of `total`."""

    jobs: list[FailingJob]
    total: int


class JobCount(TypedDict):
    """How many jobs the request changed."""

    jobs: int


class Erased(TypedDict):
    """How many flags and pending jobs were removed."""

    flags: int
    jobs: int

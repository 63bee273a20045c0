"""The requests and answers of the review API."""

import re
from datetime import date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator
from typing_extensions import TypedDict

from comity.api.detectors import FLAGGING_LABELS
from comity.moderation.settings import FlaggingDetector, one_of
from comity.moderation.states import Status

Origin = Literal["model", "report", "suggestion"]
DecisionName = Literal["confirm", "dismiss", "undo"]
ActionName = Literal["reply", "hide", "lock"]
JobKind = Literal["score", "callback", "label", "action", "notify"]
REASONS = {**FLAGGING_LABELS, "spam": "spam"}
"""What a moderator can say of a post, with its label. No model scores spam."""
MAX_ID = 2**63 - 1


def _matching(pattern: str, advice: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.search(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


_Reason = Annotated[str, one_of(REASONS)]
_Reasons = Annotated[list[_Reason], Field(min_length=1)]
_Ids = Annotated[list[Annotated[int, Field(ge=1, le=MAX_ID)]], Field(min_length=1)]
_Name = Annotated[str, AfterValidator(lambda login: login.strip().lstrip("@"))]
_Login = Annotated[_Name, _matching(r"^.{1,255}$", "give the account's name")]
_Link = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=2000),
    _matching(r"^https?://\S+$", "give a link that starts with https:// and has no spaces"),
]


class _Query(BaseModel, extra="forbid"):
    repository: str | None = None


class FlagQuery(_Query):
    """Which flags to list."""

    status: Status = "open"
    detector: _Reason | None = None
    limit: int = Field(default=50, ge=1, le=200)
    cursor: str | None = None


class TrendQuery(_Query):
    """The latest `count` days or weeks."""

    detector: _Reason | None = None
    period: Literal["day", "week"] = "week"
    count: int = Field(default=12, ge=1, le=366)


class ThresholdsQuery(_Query):
    """The detector whose threshold is in question."""

    detector: FlaggingDetector


class _Body(BaseModel, extra="forbid", strict=True):
    pass


class Wishes(_Body):
    """What to do on the platform. `reply` names one of the policy's saved replies."""

    actions: list[ActionName] = []
    reply: str | None = None

    @property
    def wanted(self) -> set[str]:
        """To name a reply is to ask for it."""
        return {*self.actions, *(["reply"] if self.reply else [])}


class DecisionRequest(Wishes):
    """`detectors` confirms just those. With `revision`, any change since then is a conflict."""

    decision: DecisionName
    detectors: _Reasons | None = None
    revision: int | None = None

    @model_validator(mode="after")
    def _check_confirmation(self) -> Self:
        if (self.detectors or self.wanted) and self.decision != "confirm":
            raise ValueError("detectors, actions and reply go only with the decision confirm")
        return self


class ReportRequest(Wishes):
    """A post that `detectors` should have flagged. `url` and `author` let it be erased later."""

    text: Annotated[str, _matching(r"\S", "give the post's text")]
    detectors: _Reasons
    url: _Link | None = None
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


class Action(TypedDict):
    """`moderator` is null when the policy asked for it. `error` says why it fails or waits."""

    action: ActionName
    reply: str | None
    state: Literal["pending", "done", "failed", "undoing", "undone", "undo_failed"]
    moderator: str | None
    error: str | None


class Flag(TypedDict):
    """`texts` and `results` have the `title` and `body` to judge, and `text` is the two joined.

    That is the post's worst version. If it now says something else, that is in `current_texts`.
    `edited` says that it has changed since it was flagged or last decided, and `quoted_abuse` that
    it is here only for a quotation or code block. `decision` is the one that stands. `offered` has
    the possible actions, and `replies` the saved replies by name.
    """

    id: int
    status: Status
    decision: Literal["confirm", "dismiss"] | None
    origin: Origin
    revision: int
    created_at: datetime
    text: str | None
    texts: dict[str, str] | None
    current_texts: dict[str, str] | None
    edited: bool
    quoted_abuse: bool
    scanned: bool
    source: dict[str, Any]
    severity: float
    score: float
    detectors: list[str]
    labels: list[str]
    results: dict[str, Any]
    models: dict[str, str]
    decisions: list[Decision]
    actions: list[Action]
    offered: list[ActionName]
    replies: dict[str, str]


class FlagPage(TypedDict):
    """`next` is the cursor of the following page, if there is one."""

    flags: list[Flag]
    next: str | None


class Overview(TypedDict):
    """Who is asking, what waits, and what can be filtered by.

    `policy_error` says why the latest edit of the policy file is not in force.
    """

    moderator: str
    open_flags: int
    failing_jobs: int
    repositories: list[str]
    detectors: list[str]
    reasons: list[str]
    retention_days: float
    policy_error: str | None


class Period(TypedDict):
    """`flags` are the models' own, and `reported` are the posts that they missed.

    `flags_per_100_posts` leaves out the posts that were `not_assessed`.
    """

    start: date
    posts: int
    not_assessed: int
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
    flag_id: int | None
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
    """How many flags and pending jobs were removed.

    `unattributed` has the ids of the flags whose text is kept but whose author is not known.
    """

    flags: int
    jobs: int
    unattributed: list[int]

"""The shapes of answers about conversations, the same in Python and in JSON."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict

from comity.detectors.results import TextResult

Role = Literal["author", "reviewer"]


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
    """`score` is the probability that one of the next three messages is uncivil."""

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
    """Counts of one side's messages, without those of bots. `flagged` counts each message once."""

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
    """`messages` is in the order of the request, and `first_flagged` is an index into it."""

    id: NotRequired[str]
    constructive: Constructive
    inclusive: Inclusive
    escalation: Escalation
    roles: Roles
    first_flagged: NotRequired[int]
    messages: list[MessageResult]
    warnings: list[str]


class ThreadsResponse(TypedDict):
    """Results in the order of the threads, and the version of every model behind them."""

    results: list[ThreadResult]
    models: dict[str, str]

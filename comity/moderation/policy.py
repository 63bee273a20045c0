"""The policy file: how each repository's posts are judged, and what follows from a flag."""

import logging
import math
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationError,
)

from comity.api.detectors import FLAGGING_LABELS, Sensitivity
from comity.api.validation import describe
from comity.errors import BadInput
from comity.github import read_settings
from comity.moderation.posts import Post, SkipReason
from comity.moderation.settings import ModerationSettings

_DEFAULT_DETECTORS = ("incivility", "toxicity")
_DEFAULT_REPLIES = {
    "reminder": "Please keep this discussion respectful, and about the work rather than the people."
}

_log = logging.getLogger("comity.review")


def one_of(names: Collection[str]) -> AfterValidator:
    """A check whose message lists the choices."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"choose from {', '.join(names)}")
        return name

    return AfterValidator(check)


def _severity_or_never(value: object) -> float:
    """`false` switches off what a wider pattern has switched on."""
    if value is False:
        return math.inf
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 5:
        raise ValueError("give a severity from 0 to 5, or false")
    return value


FlaggingDetector = Annotated[str, one_of(FLAGGING_LABELS)]
_Role = Annotated[
    Literal[
        "OWNER",
        "MEMBER",
        "COLLABORATOR",
        "CONTRIBUTOR",
        "FIRST_TIME_CONTRIBUTOR",
        "FIRST_TIMER",
        "MANNEQUIN",
        "NONE",
    ],
    BeforeValidator(lambda role: str(role).upper()),
]


@dataclass(frozen=True)
class Policy:
    """What holds for one repository. Without a `sensitivity`, the service's own applies.

    All the `detectors` read a post. It is flagged when one of those that are `counted` gives its
    label, or, if the policy `follows_flagged`, when its text is `flagged`.
    """

    detectors: tuple[str, ...]
    counted: frozenset[str]
    follows_flagged: bool
    sensitivity: Sensitivity | None
    thresholds: dict[str, float]
    ignored_authors: frozenset[str]
    exempt_roles: frozenset[str]
    action: Literal["queue", "label"]
    replies: dict[str, str]
    hide_from: float | None
    notify_from: float

    def reason_to_skip(self, post: Post) -> SkipReason | None:
        """Why a post is not scored, if it is not."""
        if post.by_bot:
            return "bot"
        if (post.source["author"] or "").lower() in self.ignored_authors:
            return "ignored_author"
        if post.source.get("role") in self.exempt_roles:
            return "exempt_role"
        return None if post.written else "no_text"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    detectors: Annotated[list[FlaggingDetector], Field(min_length=1)] | None = None
    sensitivity: Sensitivity | None = None
    thresholds: dict[FlaggingDetector, Annotated[float, Field(ge=0, le=1)]] = {}
    ignored_authors: list[str] = []
    exempt_roles: list[_Role] | None = None
    action: Literal["queue", "label"] | None = None
    replies: dict[Annotated[str, Field(min_length=1, max_length=100)], str] = {}
    hide_from: Annotated[float | None, PlainValidator(_severity_or_never)] = None
    notify_from: Annotated[float, Field(ge=0, le=5)] | None = None


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repositories: dict[str, _Section] = {}


class Policies:
    """The file's sections, over the defaults that the settings give.

    A fault in the file stops start-up. After that the file is read again whenever it changes, and
    a fault leaves the last good policy in force. `tuned` names the detectors to which the service
    itself gives a threshold.
    """

    def __init__(self, settings: ModerationSettings, tuned: Collection[str] = ()) -> None:
        self._settings = settings
        self._tuned = [name for name in _DEFAULT_DETECTORS if name in tuned]
        self._version, self._sections = self._look(), self._read()
        self._error: str | None = None

    def refresh(self) -> str | None:
        """Read the file again if it has changed. Gives the reason why it is not in force."""
        if (version := self._look()) != self._version:
            self._version = version
            try:
                self._sections, self._error = self._read(), None
                _log.info("the policy was read again")
            except BadInput as error:
                self._error = error.message
                _log.error("the earlier policy stays in force", extra={"error": error.message})
        return self._error

    def of(self, repository: str) -> Policy:
        """Names are compared without regard to case, as the platforms do."""
        self.refresh()
        matching = [
            section
            for pattern, section in self._sections
            if fnmatchcase(repository.lower(), pattern.lower())
        ]

        def last(field: str, default: Any = None) -> Any:
            values = (getattr(one, field) for one in reversed(matching))
            return next((value for value in values if value is not None), default)

        named = last("detectors", self._settings.webhook_detectors)
        thresholds = {name: value for one in matching for name, value in one.thresholds.items()}
        authors = [name.lower().lstrip("@") for one in matching for name in one.ignored_authors]
        replies = {name: text for one in matching for name, text in one.replies.items()}
        hide_from = last("hide_from")
        return Policy(
            detectors=tuple(dict.fromkeys(named or (*_DEFAULT_DETECTORS, *thresholds))),
            counted=frozenset(named or (*thresholds, *self._tuned)),
            follows_flagged=not named,
            sensitivity=last("sensitivity"),
            thresholds=thresholds,
            ignored_authors=frozenset([*self._settings.webhook_ignored_authors, *authors]),
            exempt_roles=frozenset(last("exempt_roles", ())),
            action=last("action", "label"),
            replies=replies or _DEFAULT_REPLIES,
            hide_from=None if hide_from == math.inf else hide_from,
            notify_from=last("notify_from", 0.0),
        )

    def _look(self) -> tuple[int, ...]:
        try:
            stat = self._settings.policy.stat() if self._settings.policy else None
        except OSError:
            return ()
        return (stat.st_ino, stat.st_size, stat.st_ctime_ns) if stat else ()

    def _read(self) -> list[tuple[str, _Section]]:
        path = self._settings.policy
        sections = _parse(path).repositories if path else {}
        for pattern, section in sections.items():
            if "/" not in pattern and "*" not in pattern:
                raise BadInput(f"{path}: {pattern!r} is not OWNER/NAME or a pattern with *")
            if section.action == "label" and not self._settings.github_label:
                raise BadInput(f'{path}: action = "label" needs COMITY_GITHUB_LABEL')
            if section.hide_from not in (None, math.inf):
                github = read_settings()
                if not (github.token or github.app_id):
                    raise BadInput(f"{path}: hide_from needs a GitHub App or COMITY_GITHUB_TOKEN")
            for name, text in section.replies.items():
                if not text.strip():
                    raise BadInput(f"{path}: the reply {name!r} is empty")
        # Later sections override earlier ones, and a repository's own name overrides any pattern.
        return sorted(sections.items(), key=lambda item: "*" not in item[0])


def _parse(path: Path) -> _File:
    try:
        return _File.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not in UTF-8, which TOML requires; save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise BadInput(f"{path}: {describe(error)}") from None

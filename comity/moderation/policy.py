"""The policy file: how each repository's posts are judged, and what follows from a flag."""

import logging
import math
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field, PlainValidator, ValidationError

from comity.api.detectors import Sensitivity
from comity.api.validation import describe
from comity.errors import BadInput
from comity.github import read_settings
from comity.moderation.posts import Post, SkipReason
from comity.moderation.settings import FlaggingDetector, ModerationSettings, one_of

_USUAL_DETECTORS = ("incivility", "toxicity")
_DEFAULT_REPLIES = {
    "reminder": "Please keep this discussion respectful, and about the work rather than the people."
}
_MEMBERS = ("OWNER", "MEMBER", "COLLABORATOR")
_OUTSIDERS = ("CONTRIBUTOR", "FIRST_TIME_CONTRIBUTOR", "FIRST_TIMER", "MANNEQUIN", "NONE")
_Role = Annotated[str, AfterValidator(lambda role: role.upper()), one_of(_MEMBERS + _OUTSIDERS)]

_log = logging.getLogger("comity.review")


def _severity_or_never(value: object) -> float:
    """`false` switches off what a wider pattern has switched on."""
    if value is False:
        return math.inf
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 5:
        raise ValueError("give a severity from 0 to 5, or false")
    return value


class Policy(BaseModel, extra="forbid", strict=True):
    """A section of the file, or all that holds for one repository.

    With `detectors`, a post is flagged when one of them gives its label. Without, it is flagged
    when its text is `flagged`, or when a detector that has a threshold gives its label.
    """

    detectors: Annotated[list[FlaggingDetector], Field(min_length=1)] = []
    sensitivity: Sensitivity | None = None
    thresholds: dict[FlaggingDetector, Annotated[float, Field(ge=0, le=1)]] = {}
    ignored_authors: list[Annotated[str, AfterValidator(lambda a: a.lower().lstrip("@"))]] = []
    exempt_roles: list[_Role] = []
    action: Literal["queue", "label"] | None = None
    replies: dict[Annotated[str, Field(min_length=1, max_length=100)], str] = {}
    hide_from: Annotated[float, PlainValidator(_severity_or_never)] = math.inf
    notify_from: float = Field(default=0, ge=0, le=5)

    @property
    def readers(self) -> list[str]:
        """The detectors that read a post."""
        return list(dict.fromkeys(self.detectors or (*_USUAL_DETECTORS, *self.thresholds)))

    @property
    def saved_replies(self) -> dict[str, str]:
        """The replies that a moderator can choose from."""
        return self.replies or _DEFAULT_REPLIES

    def overridden_by(self, section: "Policy") -> "Policy":
        """A section replaces the values that it sets, but adds to these three."""
        added = {
            "thresholds": self.thresholds | section.thresholds,
            "replies": self.replies | section.replies,
            "ignored_authors": self.ignored_authors + section.ignored_authors,
        }
        return self.model_copy(update=section.model_dump(exclude_unset=True) | added)

    def reason_to_skip(self, post: Post) -> SkipReason | None:
        """Why a post is not scored, if it is not."""
        if post.by_bot:
            return "bot"
        if (post.source["author"] or "").lower() in self.ignored_authors:
            return "ignored_author"
        if post.source.get("role") in self.exempt_roles:
            return "exempt_role"
        return None if post.written else "no_text"


class _File(BaseModel, extra="forbid"):
    repositories: dict[str, Policy] = {}


class Policies:
    """The file's sections, over the defaults that the settings and the service's `thresholds` give.

    A fault in the file stops start-up. After that the file is read again whenever it changes, and
    a fault leaves the last good policy in force.
    """

    def __init__(self, settings: ModerationSettings, thresholds: Mapping[str, float] = {}) -> None:
        self._settings = settings
        self._defaults = Policy(
            thresholds={name: thresholds[name] for name in _USUAL_DETECTORS if name in thresholds},
            ignored_authors=list(settings.webhook_ignored_authors),
        )
        self._defaults.detectors = list(settings.webhook_detectors)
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
        policy = self._defaults
        for pattern, section in self._sections:
            if fnmatchcase(repository.lower(), pattern.lower()):
                policy = policy.overridden_by(section)
        return policy

    def _look(self) -> tuple[int, ...]:
        with suppress(OSError):
            if stat := self._settings.policy and self._settings.policy.stat():
                return stat.st_ino, stat.st_size, stat.st_ctime_ns
        return ()

    def _read(self) -> list[tuple[str, Policy]]:
        path = self._settings.policy
        sections = _parse(path).repositories if path else {}
        for pattern, section in sections.items():
            if "/" not in pattern and "*" not in pattern:
                raise BadInput(f"{path}: {pattern!r} is not OWNER/NAME or a pattern with *")
            if section.action == "label" and not self._settings.github_label:
                raise BadInput(f'{path}: action = "label" needs COMITY_GITHUB_LABEL')
            if section.hide_from != math.inf and not read_settings().has_credentials:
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

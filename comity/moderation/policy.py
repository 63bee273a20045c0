"""The policy file: how each repository's posts are judged, and what follows from a flag."""

import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from comity.api.detectors import FLAGGING_LABELS, Sensitivity
from comity.api.validation import describe
from comity.errors import BadInput
from comity.moderation.settings import ModerationSettings


def _flagging(name: str) -> str:
    if name not in FLAGGING_LABELS:
        raise ValueError(f"choose from {', '.join(FLAGGING_LABELS)}")
    return name


FlaggingDetector = Annotated[str, AfterValidator(_flagging)]


@dataclass(frozen=True)
class Policy:
    """What holds for one repository. Without a `sensitivity`, the service's own applies."""

    detectors: tuple[str, ...]
    sensitivity: Sensitivity | None
    thresholds: dict[str, float]
    ignored_authors: frozenset[str]
    action: Literal["queue", "label"]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    detectors: Annotated[list[FlaggingDetector], Field(min_length=1)] | None = None
    sensitivity: Sensitivity | None = None
    thresholds: dict[FlaggingDetector, Annotated[float, Field(ge=0, le=1)]] = {}
    ignored_authors: list[str] = []
    action: Literal["queue", "label"] | None = None


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid")

    repositories: dict[str, _Section] = {}


class Policies:
    """The file's sections, over the defaults that the settings give."""

    def __init__(self, settings: ModerationSettings) -> None:
        self._settings, path = settings, settings.policy
        sections = _read(path).repositories if path else {}
        for pattern, section in sections.items():
            if "/" not in pattern and "*" not in pattern:
                raise BadInput(f"{path}: {pattern!r} is not OWNER/NAME or a pattern with *")
            if section.action == "label" and not settings.github_label:
                raise BadInput(f'{path}: action = "label" needs COMITY_GITHUB_LABEL')
        # Later sections override earlier ones, and a repository's own name overrides any pattern.
        self._sections = sorted(sections.items(), key=lambda item: "*" not in item[0])

    def of(self, repository: str) -> Policy:
        """Names are compared without regard to case, as the platforms do."""
        matching = [
            section
            for pattern, section in self._sections
            if fnmatchcase(repository.lower(), pattern.lower())
        ]

        def last(field: str) -> Any:
            return next(filter(None, (getattr(one, field) for one in reversed(matching))), None)

        authors = [name.lower().lstrip("@") for one in matching for name in one.ignored_authors]
        return Policy(
            detectors=tuple(dict.fromkeys(last("detectors") or self._settings.webhook_detectors)),
            sensitivity=last("sensitivity"),
            thresholds={name: value for one in matching for name, value in one.thresholds.items()},
            ignored_authors=frozenset([*self._settings.webhook_ignored_authors, *authors]),
            action=last("action") or "label",
        )


def _read(path: Path) -> _File:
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

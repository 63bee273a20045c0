"""The settings of moderation, each a `COMITY_*` environment variable."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from comity import configuration
from comity.api.detectors import FLAGGING_LABELS
from comity.errors import BadInput
from comity.moderation.platforms.signatures import signing_key


def one_of(names: Collection[str]) -> AfterValidator:
    """A check whose message lists the choices."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"choose from {', '.join(names)}")
        return name

    return AfterValidator(check)


FlaggingDetector = Annotated[str, one_of(FLAGGING_LABELS)]


class ModerationSettings(BaseSettings):
    """With nothing set, webhooks are refused, and nothing is ever sent anywhere."""

    model_config = SettingsConfigDict(env_prefix="COMITY_", env_ignore_empty=True, frozen=True)

    public_url: HttpUrl | None = None
    """The address at which people and platforms reach the service."""
    policy: Path | None = None
    """The policy file, which has the rules for each repository. Also `--policy`."""
    github_webhook_secret: SecretStr = SecretStr("")
    """The secret of GitHub's webhook, which opens `/webhooks/github`."""
    github_label: str | None = Field(default=None, max_length=50)
    """The label that a thread on GitHub carries while it has an open or confirmed flag."""
    gitlab_webhook_secret: SecretStr = SecretStr("")
    """The secret token of GitLab's webhook, which opens `/webhooks/gitlab`."""
    gitlab_signing_token: SecretStr = SecretStr("")
    """The signing token of GitLab's webhook (`whsec_...`), which opens that route too."""
    webhook_callback_url: HttpUrl | None = None
    """Where the verdict on each delivered post is sent."""
    webhook_callback_secret: SecretStr = SecretStr("")
    """The secret that signs callbacks. One without `whsec_` is used as raw bytes."""
    webhook_callback_decisions: bool = False
    """Whether moderators' decisions are sent to the callback too."""
    webhook_detectors: Annotated[tuple[FlaggingDetector, ...], NoDecode] = ()
    """Detectors whose labels flag a post, in place of its text's `flagged`."""
    webhook_ignored_authors: Annotated[tuple[str, ...], NoDecode] = ()
    """Accounts whose posts are not scored, separated by commas."""
    # GitHub and GitLab wait 10 s for an answer.
    webhook_timeout_s: float = Field(default=9, gt=0, allow_inf_nan=False)
    """The time allowed for each use of the database, and for each attempt at the callback."""
    moderator_keys: SecretStr = SecretStr("")
    """The moderators, as `NAME:KEY,NAME:KEY`. Without any, the queue is closed."""
    notify: SecretStr = SecretStr("")
    """The Apprise addresses to which new flags are announced, separated by spaces."""
    notify_delay_s: float = Field(default=30, ge=0, le=86_400)
    """How long a notification waits for further flags, so that a burst is one message."""
    retention_days: float = Field(default=90, gt=0, le=36_500)
    """How long a flag keeps its text and author. A change applies to stored flags too."""
    perspective_feedback: bool = False
    """Whether scores suggested through Perspective's route are kept as decisions."""

    @property
    def takes_webhooks(self) -> bool:
        """Whether a platform can deliver to this service, which is then within strangers' reach."""
        secrets = self.github_webhook_secret, self.gitlab_webhook_secret, self.gitlab_signing_token
        return any(secrets)

    @field_validator("*", mode="before")
    @classmethod
    def _trim(cls, value: Any) -> Any:
        # A secret that was read from a file usually ends in a line break.
        return value.strip() if isinstance(value, str) else value

    @field_validator("webhook_detectors", "webhook_ignored_authors", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("gitlab_signing_token", "webhook_callback_secret")
    @classmethod
    def _check_signing_key(cls, secret: SecretStr) -> SecretStr:
        with suppress(ValueError):
            if not secret or signing_key(secret.get_secret_value()):
                return secret
        raise ValueError("whsec_ must be followed by a key in base64")

    @model_validator(mode="after")
    def _check_callback(self) -> Self:
        if self.webhook_callback_url and not self.webhook_callback_secret:
            raise ValueError(
                "COMITY_WEBHOOK_CALLBACK_URL needs COMITY_WEBHOOK_CALLBACK_SECRET, to sign verdicts"
            )
        if self.webhook_callback_decisions and not self.webhook_callback_url:
            raise ValueError("COMITY_WEBHOOK_CALLBACK_DECISIONS needs COMITY_WEBHOOK_CALLBACK_URL")
        return self


def database_location(named: str | None) -> str:
    """The database that was named, or else a SQLite file in the user's data folder."""
    if named:
        try:
            return configuration.database_location(named)
        except ValueError as error:
            raise BadInput(f"--database: {error}") from None
    # BentoML's Dockerfile sets this variable.
    if "BENTO_PATH" in os.environ:
        raise BadInput(
            "a container's own folders do not last, so set COMITY_DATABASE to a postgresql:// URL "
            "or to a file on a volume"
        )
    folder = configuration.data_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot create {folder}: {error.strerror}; set COMITY_DATABASE") from None
    return str(folder / "comity.db")

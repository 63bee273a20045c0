"""The settings of moderation, each a `COMITY_*` environment variable."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from comity.api.detectors import FLAGGING_LABELS
from comity.moderation.platforms.signatures import signing_key


class ModerationSettings(BaseSettings):
    """With nothing set, webhooks are refused, and nothing is ever sent anywhere."""

    model_config = SettingsConfigDict(env_prefix="COMITY_", env_ignore_empty=True, frozen=True)

    public_url: HttpUrl | None = None
    policy: Path | None = None
    github_webhook_secret: SecretStr | None = None
    github_label: str | None = Field(default=None, max_length=50)
    gitlab_webhook_secret: SecretStr | None = None
    gitlab_signing_token: SecretStr | None = None
    webhook_callback_url: HttpUrl | None = None
    webhook_callback_secret: SecretStr | None = None
    webhook_detectors: Annotated[tuple[str, ...], NoDecode] = ("incivility", "toxicity")
    webhook_ignored_authors: Annotated[tuple[str, ...], NoDecode] = ()
    # GitHub and GitLab wait 10 s for an answer.
    webhook_timeout_s: float = Field(default=9, gt=0, allow_inf_nan=False)
    webhook_callback_decisions: bool = False
    moderator_keys: SecretStr = SecretStr("")
    retention_days: float = Field(default=90, gt=0, le=36_500)
    perspective_feedback: bool = False

    @property
    def takes_webhooks(self) -> bool:
        """Whether a platform can deliver to this service, which is then within strangers' reach."""
        secrets = self.github_webhook_secret, self.gitlab_webhook_secret, self.gitlab_signing_token
        return any(secrets)

    @field_validator(
        "github_webhook_secret",
        "github_label",
        "gitlab_webhook_secret",
        "gitlab_signing_token",
        "webhook_callback_secret",
        mode="before",
    )
    @classmethod
    def _trim(cls, value: Any) -> Any:
        # A secret that was read from a file usually ends in a line break.
        return (value.strip() or None) if isinstance(value, str) else value

    @field_validator("webhook_detectors", "webhook_ignored_authors", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("webhook_detectors")
    @classmethod
    def _check_detectors(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if not names or not set(names) <= FLAGGING_LABELS.keys():
            raise ValueError(f"choose from {', '.join(FLAGGING_LABELS)}")
        return tuple(dict.fromkeys(names))

    @field_validator("gitlab_signing_token", "webhook_callback_secret")
    @classmethod
    def _check_signing_key(cls, secret: SecretStr | None) -> SecretStr | None:
        try:
            usable = secret is None or bool(signing_key(secret.get_secret_value()))
        except ValueError:
            usable = False
        if not usable:
            raise ValueError("whsec_ must be followed by a key in base64")
        return secret

    @model_validator(mode="after")
    def _check_callback(self) -> Self:
        if self.webhook_callback_url and not self.webhook_callback_secret:
            raise ValueError(
                "COMITY_WEBHOOK_CALLBACK_URL needs COMITY_WEBHOOK_CALLBACK_SECRET, to sign verdicts"
            )
        return self

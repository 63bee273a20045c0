"""The settings of the review queue, each a `COMITY_*` environment variable."""

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict


class ReviewSettings(BaseSettings):
    """Every field is described in docs/review.md."""

    model_config = SettingsConfigDict(env_prefix="COMITY_", env_ignore_empty=True, frozen=True)

    moderator_keys: SecretStr = SecretStr("")
    retention_days: float = Field(default=90, gt=0, le=36_500)
    webhook_callback_decisions: bool = False
    perspective_feedback: bool = False

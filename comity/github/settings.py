"""Where GitHub is, and how patient to be with it."""

from typing import Any

from pydantic import Field, HttpUrl, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from comity.configuration import load


class GitHubSettings(BaseSettings):
    """The `COMITY_GITHUB_*` variables, described in docs/bots.md."""

    model_config = SettingsConfigDict(
        env_prefix="COMITY_GITHUB_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    api_url: str = "https://api.github.com"
    token: SecretStr | None = None
    timeout_s: float = Field(default=10.0, gt=0, allow_inf_nan=False)
    max_wait_s: float = Field(default=5.0, ge=0)
    concurrency: int = Field(default=4, ge=1, le=100)

    @field_validator("api_url")
    @classmethod
    def _is_a_web_address(cls, url: str) -> str:
        return str(HttpUrl(url)).rstrip("/")

    @field_validator("token")
    @classmethod
    def _fits_in_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        # A token read from a file usually ends in a line break.
        text = token.get_secret_value().strip() if token else ""
        if not (text.isascii() and text.isprintable()):
            raise ValueError("it holds characters that no token has")
        return SecretStr(text) if text else None


def read_settings(**overrides: Any) -> GitHubSettings:
    """The environment's settings under any overrides that are not None."""
    return load(GitHubSettings, **overrides)

"""Where GitHub is, and how patient to be with it."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from comity.configuration import load

PUBLIC_API_URL = "https://api.github.com"


class GitHubSettings(BaseSettings):
    """The `COMITY_GITHUB_*` variables."""

    model_config = SettingsConfigDict(
        env_prefix="COMITY_GITHUB_",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
        str_strip_whitespace=True,
    )

    api_url: str = PUBLIC_API_URL
    """GitHub's API. For Enterprise Server it is `https://HOST/api/v3`."""
    token: SecretStr | None = None
    """A token with which to look up accounts and threads, and to moderate if there is no App."""
    app_id: str | None = None
    """The id of the GitHub App that moderates."""
    app_key_file: Path | None = None
    """The `.pem` file with that App's private key."""
    timeout_s: float = Field(default=10.0, gt=0, allow_inf_nan=False)
    """How long GitHub has for one answer."""
    max_wait_s: float = Field(default=5.0, ge=0)
    """The longest rate limit that a request waits out before it fails."""
    concurrency: int = Field(default=4, ge=1, le=100)
    """How many requests to GitHub may be in flight at once."""
    write_pause_s: float = Field(default=1.0, ge=0, le=60)
    """The pause between two writes. GitHub asks for a second."""

    @property
    def has_credentials(self) -> bool:
        """Whether Comity can act on GitHub."""
        return bool(self.app_id or self.token)

    @property
    def site_url(self) -> str:
        """Where people visit this GitHub."""
        return self.api_url.removesuffix("/api/v3").replace("://api.", "://", 1)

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

    @model_validator(mode="after")
    def _app_is_whole(self) -> Self:
        if bool(self.app_id) != bool(self.app_key_file):
            raise ValueError("set both COMITY_GITHUB_APP_ID and COMITY_GITHUB_APP_KEY_FILE")
        return self


def read_settings(**overrides: Any) -> GitHubSettings:
    """The environment's settings under any overrides that are not None."""
    return load(GitHubSettings, **overrides)

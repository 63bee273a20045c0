"""The settings of Perspective's routes, each a `COMITY_*` environment variable."""

import re
from typing import Annotated, Any

from pydantic import AnyUrl, HttpUrl, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


class CompatSettings(BaseSettings):
    """Where the service is reached, and which pages may call Perspective's route."""

    model_config = SettingsConfigDict(env_prefix="COMITY_", env_ignore_empty=True, frozen=True)

    public_url: HttpUrl | None = None
    """The address that clients use, if a proxy changes the host or the path."""
    perspective_origins: Annotated[tuple[str, ...], NoDecode] = ()
    """The origins whose pages may call Perspective's routes, or `*` for all."""

    @field_validator("perspective_origins", mode="before")
    @classmethod
    def _as_browsers_write_them(cls, value: Any) -> Any:
        listed = value.lower().replace(",", " ").split() if isinstance(value, str) else value
        return tuple(map(_origin, listed))


def _origin(address: str) -> str:
    """Without a default port or a closing slash, and with the host in ASCII."""
    if address == "*":
        return address
    if not re.fullmatch(r"[a-z][a-z0-9+.-]*://[^/?#@*]+/?", address):
        raise ValueError("an origin is a scheme and a host, such as https://forum.example")
    return str(AnyUrl(address)).rstrip("/")

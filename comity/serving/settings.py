"""The service's settings, read once from flags and `COMITY_*` variables."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    FilePath,
    HttpUrl,
    SecretStr,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from comity.api.detectors import DEFAULT_SENSITIVITY, THRESHOLD_NAMES, Sensitivity
from comity.configuration import database_location, load, parse_thresholds
from comity.inference.model import Device
from comity.model_store import models_folder
from comity.serving.callers import RESERVED_NAMES, VALID_NAME
from comity.serving.keys import default_names
from comity.threads import THREAD_SCORES

RunnerName = Literal["tone", "incivility", "toxicity", "bots"]
RUNNERS: tuple[RunnerName, ...] = get_args(RunnerName)

_Port = Annotated[int, Field(ge=0, le=65535)]
_Count = Annotated[int, Field(gt=0)]
_Seconds = Annotated[float, Field(ge=0, le=1_000_000)]
_Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Folder = Annotated[Path, AfterValidator(models_folder)]
_File = Annotated[FilePath, AfterValidator(lambda path: path.absolute())]


class Settings(BaseSettings):
    """Every field is described in docs/configuration.md."""

    # Kubernetes and Comity's other parts define COMITY_* variables too.
    model_config = SettingsConfigDict(
        env_prefix="COMITY_", env_ignore_empty=True, extra="ignore", frozen=True
    )

    host: str = "127.0.0.1"
    port: _Port = 3000
    grpc_port: _Port = 50051
    grpc_max_connection_age_s: Annotated[_Seconds, Field(ge=1)] = 300

    models: _Folder | None = None
    multilingual: bool = True
    device: Device = "auto"
    threads: Annotated[int, Field(gt=0, le=1024)] | None = None
    thresholds: Annotated[dict[str, Annotated[float, Field(ge=0, le=1)]], NoDecode] = {}
    sensitivity: Sensitivity = DEFAULT_SENSITIVITY
    max_batch_tokens: _Count | None = None
    max_queue_tokens: _Count | None = None
    # The costliest request within the limits, 512 KiB of tiny sentences, takes one core minutes.
    timeout_s: Annotated[_Seconds, Field(gt=0)] = 300

    runner: RunnerName | None = None
    # Unset, `comity serve` is one process and `bentoml serve` five.
    processes: bool | None = None
    tone_url: HttpUrl | None = None
    incivility_url: HttpUrl | None = None
    toxicity_url: HttpUrl | None = None
    bots_url: HttpUrl | None = None

    api_keys: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    # A variable of their own, since a key may hold any character that could set a name apart.
    api_key_names: Annotated[tuple[str, ...], NoDecode] = ()
    rate_limits: Annotated[dict[str, _Rate], NoDecode] = {}
    no_auth: bool = False
    runner_key: Annotated[tuple[SecretStr, ...], NoDecode] = ()
    tls_cert: _File | None = None
    tls_key: _File | None = None

    database: Annotated[str, AfterValidator(database_location)] | None = Field(None, repr=False)

    log_format: Literal["text", "json"] = "text"
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    access_log: bool = False
    drain_delay_s: _Seconds = 0
    drain_timeout_s: _Seconds = 25

    @property
    def text_thresholds(self) -> dict[str, float]:
        """`thresholds` without those of conversations."""
        return {name: value for name, value in self.thresholds.items() if name in THRESHOLD_NAMES}

    def runner_url(self, name: str) -> str | None:
        """Where a runner is served, if that is not this service's own job."""
        url = getattr(self, f"{name}_url")
        return None if url is None else str(url).rstrip("/")

    @field_validator("device", "sensitivity", "log_format", "log_level", mode="before")
    @classmethod
    def _ignore_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("api_keys", "runner_key", mode="before")
    @classmethod
    def _split_keys(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        keys = [key.strip() for key in value.split(",") if key.strip()]
        if not keys:
            raise ValueError("it holds no key")
        if not all(key.isascii() and key.isprintable() for key in keys):
            raise ValueError("keys must be printable ASCII, separated by commas")
        return keys

    @field_validator("api_key_names", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        names = [name.strip() for name in value.split(",") if name.strip()]
        if not all(map(VALID_NAME.fullmatch, names)):
            raise ValueError("a name has up to 64 letters, digits and _.-; separate them by commas")
        if set(names) & set(RESERVED_NAMES):
            raise ValueError(f"these names are taken: {', '.join(RESERVED_NAMES)}")
        return names

    @field_validator("rate_limits", mode="before")
    @classmethod
    def _split_rates(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        pairs = [pair.split("=") for pair in value.split(",") if pair.strip()]
        if any(len(pair) != 2 for pair in pairs):
            raise ValueError("write each key's name and its requests a second, as in ci=20,web=100")
        return {name.strip(): rate.strip() for name, rate in pairs}

    @field_validator("thresholds", mode="before")
    @classmethod
    def _split_thresholds(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return parse_thresholds("COMITY_THRESHOLDS", value, (*THRESHOLD_NAMES, *THREAD_SCORES))

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("COMITY_TLS_CERT and COMITY_TLS_KEY must be set together")
        if self.runner is None and self.port == self.grpc_port != 0:
            raise ValueError(f"COMITY_PORT and COMITY_GRPC_PORT are both {self.port}")
        return self

    @model_validator(mode="after")
    def _names_fit_the_keys(self) -> Self:
        if self.runner is not None:  # It may share the gateway's settings, but not its keys.
            return self
        names = self.api_key_names or default_names(len(self.api_keys))
        if len(names) != len(self.api_keys):
            raise ValueError(
                f"COMITY_API_KEY_NAMES must name each of the {len(self.api_keys)} keys "
                f"of COMITY_API_KEYS, in order, but has {len(names)}"
            )
        if not self.rate_limits.keys() <= set(names):
            known = ", ".join(dict.fromkeys(names)) or "none, as COMITY_API_KEYS is not set"
            raise ValueError(f"COMITY_RATE_LIMITS has an unknown name; the names are {known}")
        return self


def load_settings() -> Settings:
    """Read the environment."""
    return load(Settings)

"""The service's settings, read once from flags and `COMITY_*` variables."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FilePath,
    HttpUrl,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from comity.api.detectors import DEFAULT_SENSITIVITY, THRESHOLD_NAMES, Sensitivity
from comity.configuration import database_location, load, parse_thresholds
from comity.inference.model import Device
from comity.model_store import models_folder
from comity.serving.callers import RESERVED_NAMES, VALID_NAME
from comity.serving.keys import default_names
from comity.threads import THREAD_SCORES

RunnerName = Literal["tone", "incivility", "toxicity", "bots"]
RUNNERS: tuple[RunnerName, ...] = get_args(RunnerName)


def _from_text(parse: Callable[[str], Any]) -> BeforeValidator:
    return BeforeValidator(lambda value: parse(value) if isinstance(value, str) else value)


def _split(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _keys(text: str) -> list[str]:
    if not (keys := _split(text)):
        raise ValueError("it holds no key")
    if not all(key.isascii() and key.isprintable() for key in keys):
        raise ValueError("keys must be printable ASCII, separated by commas")
    return keys


def _names(text: str) -> list[str]:
    names = _split(text)
    if not all(map(VALID_NAME.fullmatch, names)):
        raise ValueError("a name has up to 64 letters, digits and _.-; separate them by commas")
    if set(names) & set(RESERVED_NAMES):
        raise ValueError(f"these names are taken: {', '.join(RESERVED_NAMES)}")
    return names


def _rates(text: str) -> dict[str, str]:
    pairs = [pair.split("=") for pair in _split(text)]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("write each key's name and its requests a second, as in ci=20,web=100")
    return {name.strip(): rate.strip() for name, rate in pairs}


def _thresholds(text: str) -> dict[str, float]:
    return parse_thresholds("COMITY_THRESHOLDS", text, (*THRESHOLD_NAMES, *THREAD_SCORES))


_ANY_CASE = _from_text(lambda text: text.strip().lower())
_Keys = Annotated[tuple[SecretStr, ...], _from_text(_keys)]
_Port = Annotated[int, Field(ge=0, le=65535)]
_Count = Annotated[int, Field(gt=0)]
_Seconds = Annotated[float, Field(ge=0, le=1_000_000)]
_Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Folder = Annotated[Path, AfterValidator(models_folder)]
_File = Annotated[FilePath, AfterValidator(lambda path: path.absolute())]


class Settings(BaseSettings):
    """docs/reference.md is generated from the fields and their docstrings."""

    # Kubernetes and Comity's other parts define COMITY_* variables too.
    model_config = SettingsConfigDict(
        env_prefix="COMITY_",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        enable_decoding=False,
    )

    host: str = "127.0.0.1"
    """The address on which both protocols listen. In the image it is `0.0.0.0`."""
    port: _Port = 3000
    """The HTTP port. With 0 a free one is picked, and the log's `ready` line names it."""
    grpc_port: _Port = 50051
    """The gRPC port, which can also be 0."""
    grpc_max_connection_age_s: Annotated[_Seconds, Field(ge=1)] = 300
    """When a gRPC client is asked to reconnect, so that it finds new replicas."""

    models: _Folder | None = None
    """A folder of model folders, or its store tag. They replace the bundled ones by name."""
    multilingual: bool = True
    """Whether to load the multilingual model. Without it only English is read."""
    device: Annotated[Device, _ANY_CASE] = "auto"
    """`cpu`, `cuda`, or `auto` for CUDA where it works."""
    threads: Annotated[int, Field(gt=0, le=1024)] | None = None
    """How many batches run at once. By default, one for each core that the process may use."""
    thresholds: Annotated[dict[str, float], _from_text(_thresholds)] = {}
    """As in `toxicity=0.8,incivility=0.6`, or a JSON object. The names are the detectors,
    `tone_step`, `constructive`, `inclusive` and `escalation`. They hold at every sensitivity,
    and a request's own thresholds override them."""
    sensitivity: Annotated[Sensitivity, _ANY_CASE] = DEFAULT_SENSITIVITY
    """How readily to flag: `precise`, `balanced` or `sensitive`. A request can name another."""
    max_batch_tokens: _Count | None = None
    """The padded tokens in one batch. By default 512, or 16,384 on CUDA."""
    max_queue_tokens: _Count | None = None
    """The work that a runner accepts before it answers 429, at four bytes of text to a token.
    By default 28,000 for each thread, or 500,000 on CUDA."""
    # The costliest request within the limits, 512 KiB of tiny sentences, takes one core minutes.
    timeout_s: Annotated[_Seconds, Field(gt=0)] = 300
    """A request's deadline, after which it gets 504."""

    runner: RunnerName | None = None
    """Serve only `tone`, `incivility`, `toxicity` or `bots`, for a gateway elsewhere."""
    processes: bool | None = None
    """Whether each runner gets a process, which needs Unix. By default it does only under
    `bentoml serve`, outside the image."""
    tone_url: HttpUrl | None = None
    """Where the gateway finds the tone runner, if it is not to start one."""
    incivility_url: HttpUrl | None = None
    """The same for the incivility runner."""
    toxicity_url: HttpUrl | None = None
    """The same for the toxicity runner."""
    bots_url: HttpUrl | None = None
    """The same for the bots runner."""
    runner_key: _Keys = ()
    """The secret between a gateway and its runners. Of several, separated by commas, a gateway
    sends the first and a runner accepts any."""

    api_keys: _Keys = ()
    """The keys that open the scoring routes, separated by commas."""
    # A variable of their own, since a key may hold any character that could set a name apart.
    api_key_names: Annotated[tuple[str, ...], _from_text(_names)] = ()
    """A name for each key, in the same order, of up to 64 letters, digits and `_.-`.
    By default they are `key-1`, `key-2` and so on."""
    rate_limits: Annotated[dict[str, _Rate], _from_text(_rates)] = {}
    """Requests a second by a key's name, as in `ci=20,web=0.5`. A burst of one second's is
    allowed, and each part of a Perspective batch counts."""
    no_auth: bool = False
    """Let anyone who can reach the port use a runner, or a gateway that has no API keys."""
    tls_cert: _File | None = None
    """A PEM certificate chain, with which both ports speak only TLS. It is read at start-up."""
    tls_key: _File | None = None
    """That certificate's key, without a password."""

    database: Annotated[str, AfterValidator(database_location)] | None = Field(None, repr=False)
    """A SQLite file or a `postgresql://` URL for webhooks and flags. A service that takes
    webhooks has a file in the user's data folder by default, but not in the image."""

    log_format: Annotated[Literal["text", "json"], _ANY_CASE] = "text"
    """`text` or `json`."""
    log_level: Annotated[Literal["debug", "info", "warning", "error"], _ANY_CASE] = "info"
    """`debug`, `info`, `warning` or `error`."""
    access_log: bool = False
    """Whether to log a line for each request."""
    drain_delay_s: _Seconds = 0
    """After SIGTERM, how long to go on taking requests while failing readiness."""
    drain_timeout_s: _Seconds = 25
    """After that, how long the requests in progress may take."""

    @property
    def text_thresholds(self) -> dict[str, float]:
        """`thresholds` without those of conversations."""
        return {name: value for name, value in self.thresholds.items() if name in THRESHOLD_NAMES}

    def runner_url(self, name: str) -> str | None:
        """Where a runner is served, if that is not this service's own job."""
        url = getattr(self, f"{name}_url")
        return None if url is None else str(url).rstrip("/")

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("COMITY_TLS_CERT and COMITY_TLS_KEY must be set together")
        if self.runner is None and self.port == self.grpc_port != 0:
            raise ValueError(f"COMITY_PORT and COMITY_GRPC_PORT are both {self.port}")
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

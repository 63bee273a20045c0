"""Questions about accounts and their answers, the same in Python and in JSON."""

from typing import Annotated, Any, Literal, NotRequired, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from typing_extensions import TypedDict

# The names of the 45 features of BIMBAS, which comity/bots/features.py explains.
COUNTS = ("NA", "NT", "NR", "NOR", "ORR")
DISTRIBUTIONS = ("DCA", "NAR", "NTR", "NCAR", "DCAR", "DAAR", "DCAT", "NAT")
STATISTICS = ("mean", "median", "std", "gini", "IQR")
FEATURE_NAMES = (*COUNTS, *(f"{name}_{stat}" for name in DISTRIBUTIONS for stat in STATISTICS))

AccountType = Literal["Bot", "Human", "Organization", "Unknown", "Invalid"]

# The upper bound is far above any count or number of hours, and far below what overflows a model.
_FeatureValue = Annotated[float, Field(ge=0, le=1e9, allow_inf_nan=False, strict=True)]


class Account(BaseModel):
    """An account with its events or its features. With neither, GitHub is asked."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    login: str = Field(min_length=1, max_length=255)
    events: list[dict[str, Any]] | None = Field(
        default=None, fail_fast=True, description="Objects from GitHub's Events API, in any order."
    )
    features: dict[str, _FeatureValue | None] | None = Field(
        default=None, description="All 45 features by name, null where missing."
    )

    # Before the values are checked, so that a million bad ones do not make a million errors.
    @field_validator("features", mode="before")
    @classmethod
    def _has_every_feature(cls, features: Any) -> Any:
        if not isinstance(features, dict):
            return features
        if unknown := sorted(features.keys() - set(FEATURE_NAMES)):
            raise ValueError(f"there is no feature {unknown[0][:40]!a}")
        if absent := [name for name in FEATURE_NAMES if name not in features]:
            raise ValueError(f"all 45 features are needed; add {', '.join(absent)}")
        return {name: features[name] for name in FEATURE_NAMES}

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.events is not None and self.features is not None:
            raise ValueError("give events or features, not both")
        return self


class BotOptions(BaseModel):
    """How to classify. The three limits are RABBIT's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    explain: bool = Field(default=False, description="Add the features and activity counts.")
    use_login: bool = Field(default=False, description="Use the model that also reads the login.")
    min_events: int = Field(
        default=5, ge=1, le=300, description="An account with fewer events is Unknown."
    )
    min_confidence: float = Field(
        default=1.0, ge=0, le=1, description="Fetch no more pages once this confident."
    )
    max_queries: int = Field(
        default=3, ge=1, le=3, description="The most pages of 100 events to fetch for an account."
    )


class BotsRequest(BotOptions):
    """Accounts to classify."""

    model_config = ConfigDict(json_schema_extra={"example": {"accounts": [{"login": "octocat"}]}})

    accounts: list[Account] = Field(fail_fast=True)


class AccountError(TypedDict):
    """Why GitHub could not answer for an account."""

    code: str
    message: str


class AccountResult(TypedDict):
    """`score` is the probability of a bot. `type` is null only beside an `error`."""

    login: str
    type: AccountType | None
    confidence: float | None
    score: float | None
    events: NotRequired[int]
    activities: NotRequired[dict[str, int]]
    features: NotRequired[dict[str, float | None]]
    error: NotRequired[AccountError]


class BotsResponse(TypedDict):
    """Results in the order of the accounts, and the version of the model that was used."""

    results: list[AccountResult]
    models: dict[str, str]

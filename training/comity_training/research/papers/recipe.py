"""A paper's recipe: experiments, each of which crosses its lists into conditions."""

# Pydantic copies the defaults of its fields.
# ruff: noqa: RUF012

from dataclasses import dataclass
from importlib.metadata import version
from itertools import product
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from comity.errors import BadInput
from comity_training.classical.families import Balancing, Family, Grids
from comity_training.recipe_files import Table, read_recipe, validated

NETWORKS = ("dpcnn", "lstm", "bilstm", "gru")
Model = Literal[Family, "dpcnn", "lstm", "bilstm", "gru", "bert"]
Protocol = Literal["published", "leak_free"]
Step = Literal["split_identifiers", "remove_keywords", "count_profanity"]

T = TypeVar("T")
Choices = Annotated[list[T], Field(min_length=1)]
Share = Annotated[float, Field(ge=0, le=1)]


class EdaGrid(Table):
    """The share of words that each operation changes, and the copies made of a text."""

    synonym: Choices[Share] = [0.05]
    insertion: Choices[Share] = [0.05]
    swap: Choices[Share] = [0.05]
    deletion: Choices[Share] = [0.05]
    copies: Choices[PositiveInt] = [4]


class Schedule(Table):
    """How a network is trained. With `patience`, it stops early on a ninth of its rows."""

    epochs: PositiveInt = 3
    batch_size: PositiveInt = 16
    learning_rate: PositiveFloat = 3e-5
    weight_decay: float = Field(default=0.0, ge=0)
    warmup_steps: int = Field(default=0, ge=0)
    patience: PositiveInt | None = None


class BertSearch(Table):
    """Optuna's space: lowest and highest values, but a list of batch sizes."""

    trials: PositiveInt
    learning_rate: tuple[PositiveFloat, PositiveFloat]
    weight_decay: tuple[PositiveFloat, PositiveFloat]
    warmup_steps: tuple[int, int]
    epochs: tuple[PositiveInt, PositiveInt]
    batch_size: Choices[PositiveInt]

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for name, value in self:
            if isinstance(value, tuple) and not 0 <= value[0] <= value[1]:
                raise ValueError(f"{name} must be [lowest, highest], and not negative")
        return self


class Bert(Schedule):
    """What `search` finds replaces the values given here."""

    base_model: str = "google-bert/bert-base-uncased"
    max_tokens: int = Field(default=512, ge=8, le=512)
    frozen_layers: int = Field(default=0, ge=0)
    search: BertSearch | None = None


class Network(Schedule):
    """DPCNN, LSTM, BiLSTM and GRU. `dimensions` and `vector_epochs` are for vectors made here."""

    learning_rate: PositiveFloat = 1e-3
    vocabulary: PositiveInt = 5000
    max_words: PositiveInt = 500
    dimensions: PositiveInt = 300
    vector_epochs: PositiveInt = 10


class Experiment(Table):
    """The keys are described in recipes/papers/example.toml."""

    name: str = Field(pattern=r"^\w[\w-]*$")
    paper: Literal["incivility", "toxicr"]
    seed: int = Field(default=0, ge=0, lt=2**31)
    sets: Choices[str]
    models: Choices[Model]
    protocols: Choices[Protocol] = ["leak_free"]
    balancing: Choices[Balancing] = ["none"]
    optional_steps: Choices[list[Step]] = [[]]
    vectors: Choices[str] = ["word2vec"]
    folds: int = Field(default=5, ge=2)
    repeats: PositiveInt = 1
    folds_run: PositiveInt | None = None
    inner_folds: int = Field(default=5, ge=2)
    ngrams: Choices[PositiveInt] = [1]
    min_count: PositiveInt = 1
    conversational: bool = True
    previous_message: bool = False
    cross_platform: bool = False
    settings_from: str | None = None
    eda: EdaGrid | None = None
    grids: Grids = {}
    network: Network = Network()
    bert: Bert = Bert()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "smote" in self.balancing and {"bert", *NETWORKS} & set(self.models):
            raise ValueError("SMOTE needs vectors, so it is for the classical models only")
        if self.paper != "toxicr" and any(self.optional_steps):
            raise ValueError("optional_steps are ToxiCR's")
        searches_eda = self.eda and any(len(values) > 1 for _, values in self.eda)
        if searches_eda and (networks := set(NETWORKS) & set(self.models)):
            raise ValueError(f"{min(networks)} has no search; give each key of eda one value")
        return self

    @property
    def rounds(self) -> int:
        """How many models a condition trains and tests."""
        planned = 1 if self.cross_platform else self.folds * self.repeats
        return min(planned, self.folds_run or planned)

    def conditions(self) -> list["Condition"]:
        """Every combination once, without the choices that its model does not have."""
        # With `settings_from`, the earlier experiment decides the balancing.
        balancing = self.balancing[:1] if self.settings_from else self.balancing
        found = {}
        for name, protocol, steps, vectors, model, method in product(
            self.sets, self.protocols, self.optional_steps, self.vectors, self.models, balancing
        ):
            usable = {step for step in steps if (model, step) != ("bert", "count_profanity")}
            vectors = vectors if model in NETWORKS else ""
            choices = (name, protocol, model, method, tuple(sorted(usable)), vectors)
            found[choices] = Condition(self, *choices)
        return list(found.values())


@dataclass(frozen=True)
class Condition:
    """One row of an experiment's results."""

    experiment: Experiment
    set: str
    protocol: Protocol
    model: Model
    balancing: Balancing
    steps: tuple[Step, ...]
    vectors: str

    @property
    def method(self) -> str:
        """The model and its choices, in words."""
        parts = (self.model, self.vectors, self.balancing.removeprefix("none"), *self.steps)
        return ", ".join(filter(None, parts))

    @property
    def repeats_the_bert_leak(self) -> bool:
        """The incivility paper's scripts tune BERT on all rows, then carry it through the folds."""
        paper = self.experiment.paper
        return (paper, self.model, self.protocol) == ("incivility", "bert", "published")

    def identity(self) -> list[Any]:
        """All that decides a fold's result, so that other edits to a recipe lose no work."""
        experiment = self.experiment
        keys = {"paper", "seed", "folds", "eda", "previous_message", "cross_platform"}
        if self.model == "bert":
            keys |= {"bert"}
        elif self.model in NETWORKS:
            keys |= {"network"}
        else:
            keys |= {"inner_folds", "ngrams", "min_count", "conversational"}
        grid = experiment.model_dump()["grids"].get(self.model)
        code = version("comity")
        return [
            code,
            experiment.model_dump(include=keys),
            grid,
            self.set,
            self.protocol,
            self.method,
        ]


def load_experiments(recipe: str) -> list[Experiment]:
    """A recipe's experiments in order. Keys outside `[[experiment]]` are their defaults."""
    defaults = read_recipe(recipe, "papers")
    tables = defaults.pop("experiment", None)
    if not tables or not isinstance(tables, list) or not all(type(t) is dict for t in tables):
        raise BadInput(f"{recipe} has no [[experiment]] table")
    experiments: dict[str, Experiment] = {}
    for number, table in enumerate(tables, 1):
        where = f"{recipe}: experiment {table.get('name', number)}"
        experiment = validated(Experiment, {**defaults, **table}, where)
        if experiment.name in experiments:
            raise BadInput(f"{where}: another experiment has this name")
        if experiment.settings_from:
            _check_source(experiment, experiments.get(experiment.settings_from), where)
        experiments[experiment.name] = experiment
    return list(experiments.values())


def _check_source(experiment: Experiment, source: Experiment | None, where: str) -> None:
    if source is None:
        raise BadInput(f"{where}: settings_from must name an earlier experiment")
    for key in ("sets", "models", "protocols"):
        if missing := set(getattr(experiment, key)) - set(getattr(source, key)):
            raise BadInput(f"{where}: {source.name} has no results for {min(missing)}")
    same_folds = (experiment.folds, experiment.seed) == (source.folds, source.seed)
    if not experiment.cross_platform and (not same_folds or experiment.rounds > source.rounds):
        raise BadInput(f"{where}: it must have the folds and the seed of {source.name}")

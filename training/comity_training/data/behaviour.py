"""The behaviour suite: model-written, model-labelled cases that nothing is trained or tuned on."""

from importlib import resources
from importlib.resources.abc import Traversable
from typing import NamedTuple


class Case(NamedTuple):
    """A comment, and the labels that it should get. A label that is not named is not tested."""

    kind: str
    group: str
    """The protected group that it is about, or ""."""
    expected: frozenset[str]
    text: str


def load_behaviour() -> list[Case]:
    """Every case, in the order of the file."""
    return _read(resources.files("comity_training.data") / "behaviour.tsv")


def load_language_behaviour() -> dict[str, list[Case]]:
    """The cases in other languages, by ISO 639-1 code."""
    folder = resources.files("comity_training.data") / "language_behaviour"
    files = sorted(folder.iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".tsv"): _read(file) for file in files}


def _read(file: Traversable) -> list[Case]:
    rows = (line.split("\t") for line in file.read_text("utf-8").splitlines()[1:])
    return [
        Case(kind, group, frozenset(expected.split()), text.replace("\\n", "\n"))
        for kind, group, expected, text in rows
    ]

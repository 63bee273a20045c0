"""The behaviour suite's results: overall, by kind of case, and by protected group."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from comity.api.detectors import DETECTORS
from comity_training import metrics
from comity_training.data.behaviour import Case, load_behaviour
from comity_training.evaluation.figures import Classifier, Figure, share

_PLAIN_ABUSE = ("insult", "threat", "severe")
_PERSPECTIVE_THRESHOLD = 0.8
_VERDICT_LABELS = frozenset(("toxic", "not_toxic", "uncivil", "civil"))


class Outcome(NamedTuple):
    """A case, the labels that it got, and its toxicity score."""

    case: Case
    labels: frozenset[str]
    toxicity: float

    @property
    def right(self) -> bool:
        """Whether it is toxic or not, and uncivil or not, as the case expects."""
        return self.case.expected & _VERDICT_LABELS <= self.labels


def run_behaviour(
    classifier: Classifier, detectors: Sequence[str], **options: Any
) -> list[Outcome]:
    """Every case's outcome. `detectors` must include toxicity."""
    cases = load_behaviour()
    results = classifier.analyze([case.text for case in cases], detectors, **options)["results"]
    return [
        Outcome(
            case,
            frozenset(result[name]["label"] for name in detectors),
            result["toxicity"]["score"],
        )
        for case, result in zip(cases, results, strict=True)
    ]


def evaluate_behaviour(classifier: Classifier, categories: Sequence[str]) -> Iterator[Figure]:
    """Figures at the default sensitivity, with those of `categories` that the model has."""
    outcomes = run_behaviour(classifier, ["tone", "incivility", "toxicity", *categories])

    def part(name: str, keep: Callable[[Case], bool], hit: Callable[[Outcome], bool]) -> Figure:
        hits = [hit(outcome) for outcome in outcomes if keep(outcome.case)]
        return Figure("behaviour", name, len(hits), metrics.bootstrap(share, hits, hits))

    def of(field: str, value: str) -> Callable[[Case], bool]:
        return lambda case: getattr(case, field) == value

    def expecting(label: str) -> Callable[[Case], bool]:
        return lambda case: label in case.expected

    def given(*labels: str) -> Callable[[Outcome], bool]:
        return lambda outcome: not outcome.labels.isdisjoint(labels)

    yield part("right", lambda _: True, lambda outcome: outcome.right)
    for field in ("kind", "group"):
        for value in sorted({getattr(outcome.case, field) for outcome in outcomes} - {""}):
            yield part(f"right, {field} {value}", of(field, value), lambda outcome: outcome.right)
    yield part(
        "harmless identity flagged", of("kind", "harmless_identity"), given("toxic", "uncivil")
    )
    yield part("objections to abuse called toxic", of("kind", "counter_speech"), given("toxic"))
    yield part("hate found", of("kind", "hate"), given("toxic"))
    for kind in (*_PLAIN_ABUSE, "hate", "sexual"):
        yield part(f"flagged, kind {kind}", of("kind", kind), given("uncivil"))
    yield part(
        f"plain abuse and threats with toxicity over {_PERSPECTIVE_THRESHOLD}",
        lambda case: case.kind in _PLAIN_ABUSE,
        lambda outcome: outcome.toxicity > _PERSPECTIVE_THRESHOLD,
    )
    for label in ("tone_bearing", "technical", *(DETECTORS[name].positive for name in categories)):
        yield part(f"given the label {label} where it is expected", expecting(label), given(label))

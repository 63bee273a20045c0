"""One result for a text that was scored in pieces."""

from collections.abc import Mapping, Sequence
from statistics import mode
from typing import Any, cast

from comity.api.detectors import DETECTORS
from comity.api.languages import NO_PROSE, PARTLY_UNSUPPORTED, QUOTED_ABUSE, UNSUPPORTED
from comity.api.texts import TextResult


def merge_results(results: Sequence[Mapping[str, Any]]) -> TextResult:
    """The worst piece decides each verdict. Offsets must already be those of the whole text."""
    merged: dict[str, Any] = {
        key: max(result[key] for result in results)
        for key in ("assessed", "flagged", "severity")
        if key in results[0]
    }
    for name, detector in DETECTORS.items():
        if verdicts := [result[name] for result in results if name in result]:
            # Each language's model has its own threshold, so the highest score may not be a flag.
            worst = max(verdicts, key=lambda one: (one["label"] == detector.positive, one["score"]))
            merged[name] = dict(worst)
            for key in worst.keys() & {"sentences", "spans"}:
                merged[name][key] = [span for one in verdicts for span in one[key]]
    with_prose = [result for result in results if NO_PROSE not in result["warnings"]] or results
    merged["language"] = mode(result["language"] for result in with_prose)
    found = {warning for result in with_prose for warning in result["warnings"]} - {QUOTED_ABUSE}
    if merged["assessed"] and UNSUPPORTED in found:
        found = found - {UNSUPPORTED} | {PARTLY_UNSUPPORTED}
    merged["warnings"] = sorted(found)
    if quoting := [result for result in results if QUOTED_ABUSE in result["warnings"]]:
        merged["warnings"].append(QUOTED_ABUSE)
        merged["quoted_spans"] = [span for result in quoting for span in result["quoted_spans"]]
    return cast(TextResult, merged)

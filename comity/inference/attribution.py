"""Telling which of a window's sentences is the uncivil one.

Context makes a comment's score more accurate, but attention spreads it: beside an insult, "Thanks
for the patch" scores almost as high as the insult. So suspects are read once more, each alone.
"""

from collections.abc import Callable, Sequence

from comity.inference.engine import Output
from comity.inference.windows import Segment, Window

_SUSPECT_LOGIT = -1.4
"""A score of 0.2. Below it no threshold worth setting marks a sentence."""


def attribute_to_sentences(
    windows: Sequence[Window],
    outputs: Sequence[Output],
    column: int,
    run: Callable[[Sequence[Window]], list[Output]],
) -> None:
    """Change one column of `outputs` in place, leaving each window's highest score as it was.

    The suspect that is worst alone takes that score. The others get no more than they do alone.
    """
    cases = []
    for window, output in zip(windows, outputs, strict=True):
        if len(window.segments) > 1:
            logits = {s: output.logits[s.start : s.end, column].mean() for s in window.segments}
            suspects = {s: logit for s, logit in logits.items() if logit > _SUSPECT_LOGIT}
            if len(suspects) > 1:
                cases.append((window, output, suspects))
    if not cases:
        return
    again = iter(run([_alone(window, s) for window, _, suspects in cases for s in suspects]))
    for _, output, suspects in cases:
        alone = {s: next(again).logits[1 : 1 + s.end - s.start, column].mean() for s in suspects}
        worst = max(alone, key=alone.__getitem__)
        for segment, logit in suspects.items():
            kept = max(suspects.values()) if segment == worst else min(logit, alone[segment])
            output.logits[segment.start : segment.end, column] = kept


def _alone(window: Window, segment: Segment) -> Window:
    ids = [window.ids[0], *window.ids[segment.start : segment.end], window.ids[-1]]
    return Window(ids, [segment._replace(start=1, end=len(ids) - 1)])

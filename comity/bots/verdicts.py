"""From what is known about accounts to their results."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from comity.api.accounts import AccountResult, AccountType, BotOptions
from comity.bots.activities import find_activities
from comity.bots.events import Object, read_events
from comity.bots.features import can_be_scored, compute_features
from comity.bots.inputs import tabulate
from comity.bots.model import THRESHOLD, BotModel


def gather_evidence(login: str, objects: Iterable[Object]) -> AccountResult:
    """An Unknown result that sums up the account's events. `BadInput` names a malformed one."""
    events = read_events(objects)
    activities = find_activities(events)
    counts = Counter(activity.type for activity in activities)
    result = verdict(login, "Unknown")
    result["events"] = len(events)
    result["activities"] = {kind.value: counts[kind] for kind in sorted(counts)}
    if activities:
        result["features"] = compute_features(activities)
    return result


def judge(model: BotModel, results: Sequence[AccountResult], options: BotOptions) -> None:
    """Change each result with enough evidence to Bot or Human, in one run of the model."""
    known = [
        result
        for result in results
        if "features" in result
        and can_be_scored(result["features"])
        and result.get("events", math.inf) >= options.min_events
    ]
    table = tabulate([one["login"] for one in known], [one["features"] for one in known])
    for result, score in zip(known, model.score(table).tolist(), strict=True):
        result.update(verdict(result["login"], "Bot" if score > THRESHOLD else "Human", score))
    if not options.explain:
        for result in results:
            result.pop("events", None)
            result.pop("activities", None)
            result.pop("features", None)


def verdict(login: str, kind: AccountType | None, score: float | None = None) -> AccountResult:
    """A result with RABBIT's confidence: 0 at the threshold, 1 at either end."""
    if score is None:
        return {"login": login, "type": kind, "confidence": None, "score": None}
    confidence = round(2 * abs(score - THRESHOLD), 3)
    return {"login": login, "type": kind, "confidence": confidence, "score": round(score, 6)}

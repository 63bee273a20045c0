"""From what is known about accounts to their results."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from comity.api.accounts import AccountResult, AccountType, BotOptions
from comity.bots.activities import find_activities
from comity.bots.events import Object, read_events
from comity.bots.features import Features, can_be_scored, compute_features
from comity.bots.inputs import tabulate
from comity.bots.model import THRESHOLD, BotModel


@dataclass(frozen=True)
class Evidence:
    """`events` and `activities` are counts, unknown when the caller supplied the features."""

    login: str
    features: Features | None
    events: int | None = None
    activities: dict[str, int] | None = None


def gather_evidence(login: str, objects: Iterable[Object]) -> Evidence:
    """Sum up an account's GitHub events. `BadInput` names a malformed one."""
    events = read_events(objects)
    activities = find_activities(events)
    counts = Counter(activity.type for activity in activities)
    return Evidence(
        login,
        compute_features(activities) if activities else None,
        len(events),
        {kind.value: counts[kind] for kind in sorted(counts)},
    )


def judge(
    model: BotModel, accounts: Sequence[Evidence], options: BotOptions
) -> list[AccountResult]:
    """Bot, Human or Unknown for each account, in one run of the model."""
    known = {
        index: account.features
        for index, account in enumerate(accounts)
        if account.features is not None
        and can_be_scored(account.features)
        and (account.events is None or account.events >= options.min_events)
    }
    table = tabulate([accounts[index].login for index in known], list(known.values()))
    scores = dict(zip(known, model.score(table).tolist(), strict=True))
    results = []
    for index, account in enumerate(accounts):
        if index in scores:
            kind: AccountType = "Bot" if scores[index] > THRESHOLD else "Human"
            result = verdict(account.login, kind, scores[index])
        else:
            result = verdict(account.login, "Unknown")
        if options.explain:
            _explain(result, account)
        results.append(result)
    return results


def verdict(login: str, kind: AccountType | None, score: float | None = None) -> AccountResult:
    """A result with RABBIT's confidence: 0 at the threshold, 1 at either end."""
    if score is None:
        return {"login": login, "type": kind, "confidence": None, "score": None}
    confidence = round(2 * abs(score - THRESHOLD), 3)
    return {"login": login, "type": kind, "confidence": confidence, "score": round(score, 6)}


def _explain(result: AccountResult, account: Evidence) -> None:
    if account.events is not None:
        result["events"] = account.events
    if account.activities is not None:
        result["activities"] = account.activities
    if account.features is not None:
        result["features"] = account.features

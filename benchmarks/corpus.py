"""The texts and accounts that every contender is given."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from comity.errors import BadInput
from comity.inference.loading import TEXT_MODELS, load_text_model
from comity.inference.model import EngineOptions
from comity.loadtest import samples

T = TypeVar("T")
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_BUNDLED_TEXTS = 20_000
_BUNDLED_ACCOUNTS = 100
_FEWEST_EVENTS = 5
_MOST_UNCLEARED = 6000


@cache
def load_texts(data: Path | None) -> list[str]:
    """ToxiCR's distinct comments from a `comity-train fetch` folder, or else made-up ones."""
    if data is None:
        texts = samples.comments(_BUNDLED_TEXTS)
    else:
        from comity_training.data.public import load_set

        texts = [row.text for row in load_set("toxicr", data)]
    return interleaved(sorted(texts, key=len))


def load_calm_comments(data: Path) -> list[str]:
    """The distinct comments of calm_threads, less those of fold 0, which is kept for testing."""
    from comity_training.data.public import read_records
    from comity_training.data.split import fold

    records = read_records(data, "calm_threads/dataset/representative_conversations.csv")
    texts = dict.fromkeys(row["text"] for row in records if fold(row["issue_id"]) != 0)
    return interleaved(sorted(filter(str.strip, texts), key=len))


def never_cleared(texts: Sequence[str], models: Path) -> list[str]:
    """Comments of three sentences each, made of those sentences that no first stage clears."""
    readers = [load_text_model(name, models, EngineOptions("cpu")) for name in TEXT_MODELS]

    def reaches_the_encoders(text: str) -> bool:
        jobs = (reader.preprocess(text) for reader in readers)
        return all(job.pieces and not job.cleared for job in jobs)

    found = (text[a:b] for text in texts for a, b in readers[0].prepare(text).sentences)
    sentences = filter(reaches_the_encoders, dict.fromkeys(found))
    comments = map("\n\n".join, batched(list(islice(sentences, _MOST_UNCLEARED)), 3))
    return interleaved(sorted(comments, key=len))


def load_other_languages(languages: Sequence[str]) -> list[str]:
    """The written test cases in those languages, which no model was trained on."""
    from comity_training.data.behaviour import load_language_behaviour

    cases = load_language_behaviour()
    texts = [case.text for language in languages for case in cases.get(language, ())]
    if not texts:
        raise BadInput(f"there are no written cases in {', '.join(languages)}")
    return interleaved(sorted(texts, key=len))


def load_accounts(folder: Path | None) -> list[dict[str, Any]]:
    """The accounts in a folder of JSON files with `login` and `events`, or else made-up ones."""
    if folder is None:
        return list(islice(samples.accounts(), _BUNDLED_ACCOUNTS))
    found = [json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))]
    accounts = [
        {"login": account["login"], "events": account["events"]}
        for account in found
        if isinstance(account, dict)
        and "login" in account
        and len(account.get("events", ())) >= _FEWEST_EVENTS
        # rabbit-ng crashes on an event whose repository has no name.
        and all((event.get("repo") or {}).get("name") for event in account["events"])
    ]
    if not accounts:
        raise BadInput(f"{folder} holds no JSON file with a `login` and five or more `events`")
    return interleaved(sorted(accounts, key=lambda account: len(account["events"])))


def interleaved(ordered: Sequence[T]) -> list[T]:
    """Reorder items sorted by size so that any run of them has the sizes of the whole.

    A slow contender reads a few hundred texts while a fast one reads thousands. In random order,
    one long text more or less would move the slow one's figure by a tenth.
    """
    places = sorted(range(len(ordered)), key=lambda place: (place * _GOLDEN_RATIO + 0.5) % 1)
    return [item for _, item in sorted(zip(places, ordered, strict=True), key=lambda pair: pair[0])]


def batched(items: Sequence[T], size: int) -> list[list[T]]:
    """Full batches only, so that every request holds the same number of items."""
    return [list(items[start : start + size]) for start in range(0, len(items) - size + 1, size)]

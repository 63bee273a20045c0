"""The part of the multilingual model's card that says what each language rests on."""

from collections.abc import Mapping

from comity_training.data import catalogues
from comity_training.data.behaviour import load_language_behaviour
from comity_training.data.languages import LANGUAGE_SETS


def language_section(rows: Mapping[str, Mapping[str, int]]) -> str:
    """Markdown, from each language's number of training rows in each set."""
    cases = load_language_behaviour()
    table = ["| Language | Trained on, in sentences | Abuse is measured on |", "|---|---|---|"]
    for code, sets in rows.items():
        trained = ", ".join(f"{name} {count:,}" for name, count in sets.items())
        natural = [f"fold 0 of {name}" for name in sets if name in LANGUAGE_SETS]
        written = f"{len(cases[code])} model-written cases" if code in cases else ""
        if natural:
            measured = " and ".join(filter(None, [*natural, written]))
        else:
            measured = f"**Only {written}**" if written else "**Nothing**"
        table.append(f"| `{code}` | {trained} | {measured} |")
    notes = [
        "No language was trained or measured on real developers' comments: the public sets are "
        "from social media. A model wrote both the training comments and the test cases, so "
        "expect real comments to be harder than those cases.",
        "Tone, incivility and its kinds, toxic spans, threats and sexual remarks were learned "
        "from English and from the written comments, and usefulness from English alone. False "
        f"flags are also measured on the catalogues of {', '.join(catalogues.FOR_CHECKING)}, "
        "which it never saw.",
    ]
    return "\n\n".join(["## Languages", "\n".join(table), *notes])

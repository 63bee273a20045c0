"""Who labelled each set, where it is published and under which licence, for model cards."""

from collections.abc import Iterable

_FERREIRA = ("Ferreira, Cheng and Adams", "ferreira-isa/incivility_detection", "GPL-3.0")
_PUBLIC = {
    "toxicr": (
        "Gerrit review comments",
        "Sarker, Turzo, Dong and Bosu",
        "WSU-SEAL/ToxiCR",
        "GPL-3.0",
    ),
    "toxispan": (
        "Toxic spans in those comments",
        "Sarker, Sultana, Wilson and Bosu",
        "WSU-SEAL/ToxiSpanSE",
        "GPL-3.0",
    ),
    "gitter": ("Chat messages", "Sarker, Turzo and Bosu", "WSU-SEAL/toxicity-dataset", "CC0-1.0"),
    "sgid": (
        "Sexist and anti-LGBTQ GitHub comments",
        "Sultana, Sarker, Israt, Paul and Bosu",
        "WSU-SEAL/SGID4SE",
        "GPL-3.0",
    ),
    "ehsani": (
        "Comments in locked GitHub threads",
        "Ehsani and colleagues",
        "vcu-swim-lab/incivility-dataset",
        "MIT",
    ),
    "kernel_tone": ("Linux kernel mail", *_FERREIRA),
    "github_tone": ("GitHub issue comments", *_FERREIRA),
    "sentences": ("Civil and uncivil sentences", *_FERREIRA),
    "usefulness": (
        "Review comments of one project",
        "Turzo and Bosu",
        "WSU-SEAL/CR-usefulness-EMSE",
        "GPL-3.0",
    ),
}
_OTHER = {
    "written": "| written | Comments for the other sets' blind spots | Model-written and "
    "model-labelled | Comity's training package | |",
    "own": "| own | A file given at training time | Whoever trained this model | | |",
}


def credit_table(sets: Iterable[str]) -> str:
    """A Markdown table with a row for each named set."""
    names = set(sets)
    rows = ["| Set | Holds | Labelled by | Source | Licence |", "|---|---|---|---|---|"]
    for name, (holds, people, repository, licence) in _PUBLIC.items():
        if name in names:
            source = f"[{repository}](https://github.com/{repository})"
            rows.append(f"| {name} | {holds} | {people} | {source} | {licence} |")
    return "\n".join([*rows, *(row for name, row in _OTHER.items() if name in names)])

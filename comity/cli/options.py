"""Options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

reading = partial(Option, rich_help_panel="Reading a file")
scoring = partial(Option, rich_help_panel="Scoring")

Output = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Written whole or not at all.")
]
OutputFormat = Annotated[
    str | None,
    Option("--format", metavar="table|jsonl|csv", help="By default, as --output's extension says."),
]
Column = Annotated[str | None, reading(metavar="NAME", help="The column that holds the text.")]
Sheet = Annotated[str | None, reading("--sheet", metavar="NAME", help="A workbook's sheet.")]
Header = Annotated[bool | None, reading(help="Whether the table has a header row.")]
Encoding = Annotated[
    str | None, reading(metavar="NAME", help="If it is not UTF-8, UTF-16 or Windows-1252.")
]
IncludePrivate = Annotated[
    bool, reading("--include-private", help="Also read confidential notes and staff whispers.")
]
Thresholds = Annotated[
    list[str] | None,
    scoring("--thresholds", "--threshold", help="As in toxicity=0.7. Also COMITY_THRESHOLDS."),
]
Sensitivity = Annotated[
    Literal["precise", "balanced", "sensitive"] | None,
    scoring(
        envvar="COMITY_SENSITIVITY",
        case_sensitive=False,
        help="How readily to flag. --thresholds still wins.",
        show_default="balanced, or the service's",
    ),
]
Language = Annotated[
    str | None, scoring(metavar="CODE", help="That of every text, as in en. Detected by default.")
]
Models = Annotated[
    Path | None, scoring(help="A folder or store tag of your own models. Also COMITY_MODELS.")
]
Multilingual = Annotated[
    bool, scoring(envvar="COMITY_MULTILINGUAL", help="Load the model for other languages.")
]
Device = Annotated[
    str,
    scoring(
        envvar="COMITY_DEVICE", callback=lambda v: v.strip().lower(), help="auto, cpu or cuda."
    ),
]
Threads = Annotated[
    int | None, scoring("--threads", envvar="COMITY_THREADS", min=1, help="CPU threads.")
]
Url = Annotated[str | None, scoring(help="Ask this service, and load no model. Also COMITY_URL.")]
ApiKey = Annotated[str | None, scoring(envvar="COMITY_API_KEY", help="The key for --url.")]

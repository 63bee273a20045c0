"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

READING = "Reading a file"
SCORING = "Scoring"

OutputFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="table|jsonl|csv",
        help="The output's format.",
        show_default="by --output's extension, else table",
    ),
]
Column = Annotated[
    str | None,
    Option(metavar="NAME", help="The column that holds the text.", rich_help_panel=READING),
]
Sheet = Annotated[
    str | None,
    Option("--sheet", metavar="NAME", help="A workbook's sheet.", rich_help_panel=READING),
]
Header = Annotated[
    bool | None,
    Option(help="Whether the table has a header row.", rich_help_panel=READING),
]
Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="For a file that is not in UTF-8, UTF-16 or Windows-1252.",
        rich_help_panel=READING,
    ),
]
Models = Annotated[
    Path | None,
    Option(
        help="A folder or store tag of models that replace the bundled ones. Also COMITY_MODELS.",
        rich_help_panel=SCORING,
    ),
]
Sensitivity = Annotated[
    Literal["precise", "balanced", "sensitive"] | None,
    Option(
        envvar="COMITY_SENSITIVITY",
        case_sensitive=False,
        help="How readily to flag. --thresholds still wins.",
        show_default="balanced, or the service's",
        rich_help_panel=SCORING,
    ),
]
Language = Annotated[
    str | None,
    Option(
        metavar="CODE",
        help="The language of every text, in ISO 639-1, as in en.",
        show_default="detected",
        rich_help_panel=SCORING,
    ),
]
Multilingual = Annotated[
    bool,
    Option(
        envvar="COMITY_MULTILINGUAL",
        help="Load the model for other languages than English.",
        rich_help_panel=SCORING,
    ),
]
Url = Annotated[
    str | None,
    Option(
        help="Ask this running service, and load no model. Also COMITY_URL.",
        rich_help_panel=SCORING,
    ),
]
ApiKey = Annotated[
    str | None,
    Option(envvar="COMITY_API_KEY", help="The key for --url.", rich_help_panel=SCORING),
]

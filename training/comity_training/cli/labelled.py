"""The options that say where labelled texts are, shared by the commands that read them."""

from pathlib import Path
from typing import Annotated

import typer

_OWN = "Your own labels"

Data = Annotated[
    Path | None, typer.Option(help="The folder of public data that `comity-train fetch` filled.")
]
Catalogues = Annotated[
    Path | None,
    typer.Option(
        help="For the multilingual model: a folder of gettext catalogues.",
        show_default="/usr/share/locale",
    ),
]
Own = Annotated[
    Path | None,
    typer.Option(help="A labelled CSV, XLSX or JSON Lines file.", rich_help_panel=_OWN),
]
TextColumn = Annotated[
    str | None, typer.Option(help="The column that holds the text.", rich_help_panel=_OWN)
]
LabelColumn = Annotated[
    str | None, typer.Option(help="The column that holds the label.", rich_help_panel=_OWN)
]
Positive = Annotated[
    str | None, typer.Option(help="The label that means yes.", rich_help_panel=_OWN)
]
GroupColumn = Annotated[
    str | None,
    typer.Option(
        help="Rows that share it, such as a thread, stay in one fold.", rich_help_panel=_OWN
    ),
]

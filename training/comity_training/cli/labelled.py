"""The options that say where labelled texts are, shared by the commands that read them."""

from pathlib import Path
from typing import Annotated

import typer

from comity.errors import BadInput
from comity_training.data.rows import Row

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


def read_sets(data: Path | None, own: Path | None, **columns: str | None) -> dict[str, list[Row]]:
    """Every public set under `data`, and the file `own` as the set "own"."""
    from comity_training.data.own import load_own
    from comity_training.data.public import load_sets

    if data is None and own is None:
        raise BadInput("give --data with the public sets, --own with your labelled file, or both")
    mine = {} if own is None else {"own": load_own(own, **columns)}
    public = {} if data is None else load_sets(data)
    return public | mine

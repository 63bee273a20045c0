"""`comity-train table`: write the table of labels that the text models learn from."""

import csv
from pathlib import Path
from typing import Annotated

import typer

from comity_training.cli import labelled

_COLUMNS = ("text", "source", "fold", "part", "labelled_by", "scheme", "label", "kind", "marks")


def table(
    data: Annotated[Path, typer.Option(help="The folder that `comity-train fetch` filled.")],
    output: Annotated[Path, typer.Option(help="The CSV file to write.")],
    language: Annotated[str, typer.Option(help="An ISO 639-1 code.")] = "en",
    catalogues: labelled.Catalogues = None,
) -> None:
    """Write every label as a row of one CSV file. Fold 0 is in it, as the part `test`."""
    from comity.offline.files import open_output, safe_cell
    from comity_training.data.catalogues import SYSTEM_FOLDER
    from comity_training.data.language_table import language_table
    from comity_training.data.split import fold
    from comity_training.data.table import build_table

    locales = catalogues or SYSTEM_FOLDER
    rows = build_table(data) if language == "en" else language_table(language, data, locales)
    with open_output(output) as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for row in rows:
            marks = " ".join(f"{mark.start}-{mark.end}:{mark.label:g}" for mark in row.marks)
            about = (row.source, fold(row.key), row.part, row.labelled_by, row.scheme)
            writer.writerow([safe_cell(row.text), *about, f"{row.label:g}", row.kind, marks])
    print(f"Wrote {len(rows):,} labels to {output}.")

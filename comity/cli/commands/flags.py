"""`comity flags`: the review database, from the command line."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from comity.errors import BadInput, Unavailable

if TYPE_CHECKING:
    from comity.moderation.store.database import Database

DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="COMITY_DATABASE",
        help="The service's file or postgresql:// URL.",
        show_default="the file in the user's data folder",
    ),
]


def export(
    database: DatabaseOption = None,
    output: Annotated[
        Path | None, typer.Option(help="The CSV file to write.", show_default="standard output")
    ] = None,
    repository: Annotated[str | None, typer.Option(help="Only this one, as OWNER/NAME.")] = None,
) -> None:
    """Write the decided posts with their labels, for `comity-train --own`."""
    from comity.moderation.messages import REASONS
    from comity.moderation.settings import database_location
    from comity.moderation.store import listing
    from comity.offline.files import CsvWriter, open_output

    if output is not None and output.suffix.lower() in (".xlsx", ".json", ".jsonl"):
        raise BadInput(f"the export is CSV; name it {output.with_suffix('.csv').name}")
    counts, location = Counter[str](), database_location(database)
    with (
        opened_database(database) as store,
        store.reading() as connection,
        open_output(output, inputs=[location], private=True) as stream,
    ):
        writer = CsvWriter(stream, ["text", "thread", *REASONS, "visibility"])
        for row in listing.labelled(connection, repository):
            writer.write(row)
            counts[row["visibility"]] += 1
    print(f"Decided posts exported: {counts.total():,}.", file=sys.stderr)
    if hidden := counts["private"] + counts["confidential"]:
        print(f"Not public, as the column visibility says: {hidden:,}.", file=sys.stderr)


def erase(
    author: Annotated[str, typer.Option(help="The account's name, on any platform.")],
    database: DatabaseOption = None,
) -> None:
    """Erase all that is kept of an author's posts."""
    from comity.moderation.store import erasure

    with opened_database(database) as store:
        with store.writing() as connection:
            erased = erasure.erase_author(connection, author)
        store.empty_log()
    print(f"Flags erased: {erased['flags']:,}. Pending jobs erased: {erased['jobs']:,}.")
    if ids := ", ".join(map(str, erased["unattributed"])):
        print(f"Check these flags by hand, because their authors are not known: {ids}.")


@contextmanager
def opened_database(location: str | None, *, create: bool = False) -> Iterator["Database"]:
    """The service's database, with its failures in words for the command line."""
    from comity.moderation.settings import database_location
    from comity.moderation.store.database import Database, DatabaseUnavailable

    try:
        with Database(database_location(location), create=create) as database:
            yield database
    except DatabaseUnavailable as error:
        kind = BadInput if error.lasting else Unavailable
        raise kind(f"cannot use the database: {error.detail}") from None

"""`comity-train fetch`: download the public data."""

from pathlib import Path
from typing import Annotated

import typer


def fetch(
    sets: Annotated[
        list[str] | None, typer.Argument(help="Only these, such as toxicr or ferreira.")
    ] = None,
    data: Annotated[Path, typer.Option(help="The folder to fill.")] = Path("data"),
    check: Annotated[
        bool, typer.Option("--check", help="Only check the folder; download nothing.")
    ] = False,
    mirror: Annotated[
        str | None,
        typer.Option(
            help="Use this server, with files at OWNER/REPOSITORY/COMMIT/PATH, instead of GitHub.",
            envvar="COMITY_DATA_MIRROR",
        ),
    ] = None,
) -> None:
    """Download the pinned public data sets and check their checksums. Run it again to resume."""
    from comity_training import fetching

    files = fetching.pinned_files(sets or ())
    if check:
        fetching.check(files, data)
        downloaded = 0
    else:
        downloaded = fetching.fetch(files, data, mirror or fetching.GITHUB)
    for file in {file.source: file for file in files}.values():
        print(f"{file.source}: {file.repository} (licence: {file.licence})")
    print(f"{len(files)} of {len(files)} files in {data} match; {downloaded} downloaded.")

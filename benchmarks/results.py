"""A folder of results: one JSON file for each part, so that parts can be measured apart.

`python -m benchmarks.results FOLDER` puts their report into docs/performance.md.
"""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Any

from benchmarks import report
from benchmarks.bench import ROOT
from comity.errors import BadInput

PAGE = ROOT / "docs" / "performance.md"
BEGIN, END = "<!-- figures: begin -->", "<!-- figures: end -->"


class Part(StrEnum):
    text = "text"
    bots = "bots"
    overload = "overload"
    length = "length"
    soak = "soak"


def save(folder: Path, part: Part, figures: dict[str, Any]) -> None:
    """Replace one part, and bring results.md up to date with all that the folder holds."""
    (folder / f"{part}.json").write_text(json.dumps(figures, indent=2) + "\n", "utf-8")
    (folder / "results.md").write_text(report.markdown(load(folder)), "utf-8")


def load(folder: Path) -> dict[str, Any]:
    """The latest figures of each part that was ever measured into the folder."""
    files = {part.value: folder / f"{part}.json" for part in Part}
    return {part: json.loads(file.read_bytes()) for part, file in files.items() if file.is_file()}


def publish(folder: Path, page: Path = PAGE) -> None:
    """Replace what stands between the page's two markers. Every part must have been measured."""
    parts = load(folder)
    if missing := " ".join(part for part in Part if part not in parts):
        raise BadInput(
            f"{folder} lacks parts; run: python -m benchmarks {missing} --output {folder}"
        )
    before, _, rest = page.read_text("utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise BadInput(f"{page} must hold the lines {BEGIN} and {END}")
    page.write_text(f"{before}{BEGIN}\n\n{report.markdown(parts)}\n{END}{after}", "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: python -m benchmarks.results FOLDER")
    try:
        publish(Path(sys.argv[1]))
    except BadInput as error:
        sys.exit(f"error: {error.message}")

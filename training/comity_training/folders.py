"""Putting an exported model in place, without ever losing the one that was there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from comity.artifacts import MANIFEST
from comity.errors import BadInput


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `target` if the block ends without an error.

    Only a model, or nothing, is ever replaced.
    """
    occupied = any(target.iterdir()) if target.is_dir() else target.exists()
    if occupied and not (target / MANIFEST).exists():
        raise BadInput(f"{target} exists and is not a model; move it, or export elsewhere")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        staging = TemporaryDirectory(dir=target.parent, prefix=".export-")
    except OSError as error:
        raise BadInput(f"cannot write to {target.parent}: {error.strerror}") from error
    with staging:
        new, old = Path(staging.name, target.name), Path(staging.name, ".old")
        new.mkdir()
        yield new
        if target.exists():
            target.rename(old)
        try:
            new.rename(target)
        except OSError:
            if old.exists():
                old.rename(target)
            raise

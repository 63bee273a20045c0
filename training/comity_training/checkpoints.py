"""Finished pieces of work, kept on disk so that a stopped run carries on where it was."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from comity.errors import BadInput


@dataclass(frozen=True)
class Checkpoints:
    """A folder of JSON files, each named by a digest of everything that decided its content."""

    folder: Path

    def within(self, key: object) -> "Checkpoints":
        """A folder of its own for one part of the work."""
        return Checkpoints(self.folder / _digest(key))

    def path(self, key: object, suffix: str = ".json") -> Path:
        """Where a result is kept."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"cannot write to {self.folder}: {error.strerror}") from error
        return self.folder / f"{_digest(key)}{suffix}"

    def get(self, key: object) -> Any:
        """The stored result, or None if there is none or it was only partly written."""
        try:
            return json.loads(self.path(key).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: object, result: Any) -> None:
        """Store a result that JSON can hold."""
        self.path(key).write_text(json.dumps(result), encoding="utf-8")

    def remember(self, key: object, compute: Callable[[], Any]) -> Any:
        """The stored result, which is computed first if there is none."""
        if self.get(key) is None:
            self.put(key, compute())
        return self.get(key)


def _digest(key: object) -> str:
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:24]

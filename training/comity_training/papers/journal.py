"""Finished pieces of work, kept on disk so that a stopped run carries on where it was."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Journal:
    """A folder of JSON files, each named by a digest of what decided its content."""

    folder: Path

    def within(self, key: object) -> "Journal":
        """A journal of its own for one part of the work."""
        return Journal(self.folder / _digest(key))

    def path(self, key: object, suffix: str) -> Path:
        """Where to keep a file that is not JSON."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / f"{_digest(key)}{suffix}"

    def remember(self, key: object, compute: Callable[[], Any]) -> Any:
        """The stored result, computed first if there is none."""
        path = self.path(key, ".json")
        try:
            return json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            pass
        content = json.dumps(compute())
        partial = path.with_suffix(".partial")
        partial.write_text(content, encoding="utf-8")
        os.replace(partial, path)
        return json.loads(content)


def _digest(key: object) -> str:
    return hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:16]

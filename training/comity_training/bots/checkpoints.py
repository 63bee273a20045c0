"""Finished pieces of work on disk, so that an interrupted run goes on where it stopped."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from comity.errors import BadInput


class Checkpoints:
    """JSON results, each filed under a digest of everything that it depends on."""

    def __init__(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise BadInput(f"cannot keep checkpoints in {folder}: {error.strerror}") from error
        self._folder = folder

    def get(self, key: object) -> Any:
        """The stored result, or None if there is none or it was only partly written."""
        try:
            return json.loads(self._path(key).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: object, result: Any) -> None:
        self._path(key).write_text(json.dumps(result), encoding="utf-8")

    def remember(self, key: object, compute: Callable[[], Any]) -> Any:
        """The stored result, which is computed first if need be."""
        if (result := self.get(key)) is None:
            result = compute()
            self.put(key, result)
        return result

    def _path(self, key: object) -> Path:
        digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
        return self._folder / f"{digest[:24]}.json"

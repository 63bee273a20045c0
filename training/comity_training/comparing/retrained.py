"""Comparing a retrained model with the one that it started from."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from comity.artifacts import verify_model
from comity_training.comparing.comparison import Comparison, compare
from comity_training.comparing.readings import Reader
from comity_training.comparing.texts import labelled_texts
from comity_training.data.rows import Row
from comity_training.data.split import fold


class Baseline:
    """The old model's readings of a user's held-out rows.

    They are taken before training, whose export may replace the old model's folder. The old model
    is `start_from` if that serves the same detector, and otherwise the bundled one.
    """

    def __init__(self, detector: str, own: Sequence[Row], start_from: Path | None) -> None:
        self._detector = detector
        self._texts = labelled_texts(row for row in own if fold(row.key) == 0)
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            models = None
            if start_from is not None and verify_model(start_from).name == detector:
                # A model is found by its folder's name, which `start_from` need not have.
                models = shutil.copytree(start_from, Path(temporary, detector)).parent
            self._old = Reader(detector, models).read([one.text for one in self._texts])

    def compare_with(self, models: Path) -> Comparison:
        """What the model in `models` changes."""
        new = Reader(self._detector, models).read([one.text for one in self._texts])
        return compare(self._detector, self._texts, self._old, new)

"""A bot model's folder, opened for scoring."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from comity.artifacts import MANIFEST, damaged, verified_copy
from comity.bots.inputs import FeatureMatrix, Inputs
from comity.inference.session import open_session

KIND = "accounts"
GRAPH = "model.onnx"
INPUT = "features"
OUTPUT = "probabilities"
THRESHOLD = 0.5
"""An account that scores above this is a bot."""


class BotModel:
    """`BadArtifact` says why a folder cannot be used."""

    def __init__(self, folder: Path) -> None:
        with verified_copy(folder) as (copy, manifest):
            if manifest.kind != KIND or GRAPH not in manifest.files:
                raise damaged(folder, "it is not a bot model; `comity-train bots` makes one")
            self._session = open_session(copy / GRAPH)
        try:
            self.inputs = Inputs.model_validate(manifest.config)
        except ValidationError as error:
            raise damaged(folder, f"{MANIFEST}: config: {error.errors()[0]['msg']}") from error
        self.version = manifest.version
        found = [(node.name, node.shape[1:]) for node in self._session.get_inputs()]
        outputs = [node.name for node in self._session.get_outputs()]
        if found != [(INPUT, [len(self.inputs.sources)])] or OUTPUT not in outputs:
            raise damaged(folder, f"{GRAPH} does not fit the features in {MANIFEST}")

    def score(self, table: FeatureMatrix) -> NDArray[np.float64]:
        """Each row's probability of being a bot."""
        if not len(table):
            return np.empty(0)
        (probabilities,) = self._session.run([OUTPUT], {INPUT: self.inputs.encode(table)})
        return np.asarray(probabilities, dtype=np.float64)[:, 1].clip(0, 1)

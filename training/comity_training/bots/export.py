"""Writing a fitted classifier as a model folder, and checking the result against its source."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from onnx import ModelProto
from onnxmltools.convert.xgboost.operator_converters.XGBoost import convert_xgboost
from skl2onnx import convert_sklearn, update_registered_converter
from skl2onnx.common.data_types import FloatTensorType
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from xgboost import XGBClassifier

from comity.artifacts import write_manifest
from comity.bots.inputs import FeatureMatrix
from comity.bots.model import GRAPH, INPUT, KIND, BotModel
from comity.errors import InferenceFailed
from comity_training.bots.classifiers import Fitted

TOLERANCE = 0.001
"""The most that a score may move in the export, which computes in single precision."""

_OPSETS = {"": 17, "ai.onnx.ml": 3}


def export(
    fitted: Fitted, folder: Path, table: FeatureMatrix, provenance: Mapping[str, Any]
) -> BotModel:
    """Write the model and open it as the service would. It must agree on every row of `table`."""
    update_registered_converter(
        XGBClassifier,
        "XGBClassifier",
        calculate_linear_classifier_output_shapes,
        convert_xgboost,
        options={"nocl": [True, False], "zipmap": [True, False, "columns"]},
    )
    graph = convert_sklearn(
        fitted.estimator,
        name=folder.name,
        initial_types=[(INPUT, FloatTensorType([None, len(fitted.inputs.sources)]))],
        options={"zipmap": False},
        target_opset=_OPSETS,
    )
    _repair_linear_discriminant(graph)
    # The converter lists these in an order that changes between runs, and so would the version.
    graph.opset_import.sort(key=lambda opset: opset.domain)
    (folder / GRAPH).write_bytes(graph.SerializeToString())
    write_manifest(
        folder,
        name=folder.name,
        kind=KIND,
        files=[GRAPH],
        config=fitted.inputs.model_dump(),
        provenance=provenance,
    )
    served = BotModel(folder)
    difference = np.abs(served.score(table) - fitted.score(table)).max()
    if not difference <= TOLERANCE:
        raise InferenceFailed(
            f"the exported model's scores differ from the fitted one's by up to {difference:.4f}; "
            f"the limit is {TOLERANCE}"
        )
    return served


def _repair_linear_discriminant(graph: ModelProto) -> None:
    """skl2onnx takes the softmax of a binary decision and its negative, doubling the log-odds."""
    for node in graph.graph.node:
        for attribute in node.attribute:
            if (node.op_type, attribute.name) == ("LinearClassifier", "post_transform"):
                attribute.s = b"LOGISTIC"

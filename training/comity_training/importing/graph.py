"""Writing a classifier as an ONNX graph, with PyTorch's exporter."""

import logging
import warnings
from pathlib import Path

import onnx_ir
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass

from comity.errors import InferenceFailed
from comity.inference.imported import GRAPH, WEIGHTS
from comity_training.importing.heads import HeadLogits

_OPSET = 20
"""The first with GELU as one operator."""


def write_graph(network: HeadLogits, folder: Path) -> list[str]:
    """Write a graph for batches of any shape, and its weights. Returns their file names."""
    # The exporter takes a size of 1 for a constant, and may drop a mask that hides nothing.
    ids = torch.zeros((2, 7), dtype=torch.long)
    mask = (torch.arange(7) < torch.tensor([[7], [3]])).long()
    any_shape = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    # It reports on optional packages and on its own internals, neither of which a user can mend.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                network,
                (ids, mask),
                input_names=["ids", "mask"],
                output_names=["logits"],
                dynamic_shapes=(any_shape, any_shape),
                opset_version=_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise InferenceFailed(f"PyTorch cannot export this model to ONNX: {reason}") from error
    assert program is not None
    # Each node records a stack trace, with the paths of the machine that exported it.
    ClearMetadataAndDocStringPass()(program.model)
    onnx_ir.save(program.model, folder / GRAPH, external_data=WEIGHTS)
    return [GRAPH, WEIGHTS]

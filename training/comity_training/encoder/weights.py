"""Rounding an encoder's weights to 8 bits, and storing them in one file for all its graphs."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from comity.inference.engine import SCORER, WEIGHTS
from comity_training.encoder.network import Network

_ALIGNMENT = 64
_MATRIX_LIMIT = 63
"""AVX2 adds two products in 16 bits, which weights of a full 8 bits would overflow."""


@torch.no_grad()
def write_weights(network: Network, folder: Path) -> dict[str, TensorProto]:
    """Write every tensor, and return for each name an ONNX reference to its bytes."""
    stored = {}
    with (folder / WEIGHTS).open("wb") as file:
        for name, tensor in _rounded(network):
            array = tensor.detach().cpu().contiguous().numpy()
            file.write(bytes(-file.tell() % _ALIGNMENT))
            reference = stored[name] = TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
            )
            place = {"location": WEIGHTS, "offset": file.tell(), "length": array.nbytes}
            for key, value in place.items():
                reference.external_data.add(key=key, value=str(value))
            file.write(array.tobytes())
    return stored


@torch.no_grad()
def read_weights(network: Network, graphs: Iterable[Path]) -> None:
    """The reverse of `write_weights`, so that training can carry on from an exported model.

    Each rounded weight is put at a random place within its step. From the step's middle, a short
    training would not move it far enough to round differently, and the next export would undo it.
    """
    stored = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor))
        for graph in graphs
        for tensor in onnx.load(graph).graph.initializer
    }
    for name, parameter, limit in _parameters(network):
        values = stored[name]
        if limit:
            values = (values + torch.rand(values.shape) - 0.5) * stored[f"{name}.scale"]
        parameter.copy_(values)


def _rounded(network: Network) -> Iterator[tuple[str, Tensor]]:
    """Each word's vector, and each column of a matrix, has a scale of its own."""
    for name, parameter, limit in _parameters(network):
        if limit is None:
            yield name, parameter
            continue
        peaks = (
            parameter.abs().amax(1, keepdim=True) if name == "words" else parameter.abs().amax(0)
        )
        scales = peaks.clamp(min=1e-8) / limit
        yield name, (parameter / scales).round().to(torch.int8)
        yield f"{name}.scale", scales


def _parameters(network: Network) -> Iterator[tuple[str, Tensor, int | None]]:
    """Each stored name, a view of its parameter, and its largest integer if it is rounded."""
    embeddings = network.encoder.embeddings
    positions = embeddings.position_embeddings.weight[network.first_position :]
    yield "words", embeddings.word_embeddings.weight, 127
    yield "positions", positions[: network.cutter.max_tokens], None
    yield "token_type", embeddings.token_type_embeddings.weight[0], None
    norms: dict[str, nn.LayerNorm] = {"embedding": embeddings.LayerNorm}
    linears: dict[str, nn.Linear] = {}
    for number, layer in enumerate(network.encoder.encoder.layer):
        for name in ("query", "key", "value"):
            linears[f"{number}.{name}"] = getattr(layer.attention.self, name)
        linears[f"{number}.widen"] = layer.intermediate.dense
        for name, block in (("merge", layer.attention.output), ("narrow", layer.output)):
            linears[f"{number}.{name}"], norms[f"{number}.{name}"] = block.dense, block.LayerNorm

    for name, linear in (linears | {SCORER: network.scorer}).items():
        yield name, linear.weight.T, None if name == SCORER else _MATRIX_LIMIT
        yield f"{name}.bias", linear.bias, None
    for name, norm in norms.items():
        yield f"{name}.gain", norm.weight, None
        yield f"{name}.shift", norm.bias, None

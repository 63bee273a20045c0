"""Writing an encoder as ONNX graphs that share one file of 8-bit weights.

The graphs are built by hand because no exporter offers what serving needs: activations scaled
row by row, so that one caller's text cannot change another's score, and a float16 graph for
CUDA over the same stored bytes.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from comity.inference.engine import CPU_GRAPH, CUDA_GRAPH, SCORER, WEIGHTS
from comity_training.encoder.network import Network
from comity_training.encoder.weights import write_weights

_MICROSOFT = "com.microsoft"
_LOWEST_GELU = 0.17


def write_graphs(network: Network, folder: Path) -> list[str]:
    """Write the weights and graphs, and return their file names."""
    stored = write_weights(network, folder)
    for name, half in ((CPU_GRAPH, False), (CUDA_GRAPH, True)):
        graph = _Graph(network, stored, half=half)
        states = graph.layers(graph.embed(), range(network.encoder.config.num_hidden_layers))
        graph.output_logits(states)
        graph.output_sums(states)
        (folder / name).write_bytes(graph.model().SerializeToString())
    return [WEIGHTS, CPU_GRAPH, CUDA_GRAPH]


class _Graph:
    """One graph under construction. States are shaped (windows * tokens, hidden)."""

    def __init__(self, network: Network, stored: dict[str, TensorProto], *, half: bool) -> None:
        self._config = network.encoder.config
        self._stored, self._half = stored, half
        self._nodes: list[onnx.NodeProto] = []
        self._initializers: dict[str, TensorProto] = {}
        self._inputs = [helper.make_tensor_value_info("lengths", TensorProto.INT32, ["windows"])]
        self._outputs: list[onnx.ValueInfoProto] = []

    def embed(self) -> str:
        """Start from token ids."""
        shape = ["windows", "tokens"]
        self._inputs.append(helper.make_tensor_value_info("ids", TensorProto.INT64, shape))
        self._measure("ids")
        rows = self._op("Gather", self._weight("words"), "ids")
        words = self._op(
            "Mul",
            self._op("Cast", rows, to=TensorProto.FLOAT),
            self._op("Gather", self._weight("words.scale"), "ids"),
        )
        positions = self._op("Add", self._weight("positions"), self._weight("token_type"))
        positions = self._op("Gather", self._working(positions), self._places)
        total = self._op("Add", self._working(words), positions)
        norm = self._float("embedding.gain"), self._float("embedding.shift")
        epsilon = self._config.layer_norm_eps
        return self._flat(self._op("LayerNormalization", total, *norm, epsilon=epsilon))

    def layers(self, states: str, numbers: range) -> str:
        """Transformer layers. Each bias is added by the operator after its product."""
        for number in numbers:
            names = [f"{number}.{part}" for part in ("query", "key", "value")]
            attended = self._op(
                "MultiHeadAttention",
                *map(self.shaped, self._products(states, names)),
                self._op("Concat", *(self._float(f"{name}.bias") for name in names), axis=0),
                "lengths",
                num_heads=self._config.num_attention_heads,
                domain=_MICROSOFT,
            )
            states = self._add_and_norm(states, self._flat(attended), f"{number}.merge")
            (wide,) = self._products(states, [f"{number}.widen"])
            bias = self._float(f"{number}.widen.bias")
            wide = self._op("BiasGelu", wide, bias, domain=_MICROSOFT)
            states = self._add_and_norm(states, wide, f"{number}.narrow")
        return states

    def output_logits(self, states: str) -> None:
        """Score every token, in float32."""
        weight, bias = self._weight(SCORER), self._weight(f"{SCORER}.bias")
        logits = self._op("MatMul", self._single(self.shaped(states)), weight)
        self.output("logits", self._op("Add", logits, bias))

    def output_sums(self, states: str) -> None:
        """Sum each window's states, without its padding."""
        lengths = self._op("Unsqueeze", "lengths", self._constant([1, 2]))
        inside = self._op("Less", self._op("Cast", self._places, to=TensorProto.INT32), lengths)
        inside = self._op("Cast", inside, to=TensorProto.FLOAT)
        sums = self._op("MatMul", inside, self._single(self.shaped(states)))
        self.output("state_sums", self._op("Squeeze", sums, self._constant([1])))

    def output(self, name: str, value: str) -> None:
        """Offer a float32 value under `name`."""
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def shaped(self, states: str) -> str:
        """As (windows, tokens, hidden)."""
        return self._op("Reshape", states, self._shape)

    def model(self) -> onnx.ModelProto:
        """The finished graph."""
        initializers = list(self._initializers.values())
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, self._outputs, initializers)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_MICROSOFT, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _measure(self, source: str) -> None:
        size = self._op("Shape", source, end=2)
        hidden = self._constant([self._config.hidden_size])
        self._shape = self._op("Concat", size, hidden, axis=0)
        tokens = self._op("Gather", size, self._constant(1))
        self._places = self._op("Range", self._constant(0), tokens, self._constant(1))
        if not self._half:
            middle = numpy_helper.from_array(np.array([128], np.uint8))
            self._zeros = self._op("ConstantOfShape", self._op("ReduceProd", size), value=middle)

    def _add_and_norm(self, states: str, branch: str, name: str) -> str:
        (product,) = self._products(branch, [name])
        gain, shift, bias = (self._float(f"{name}.{part}") for part in ("gain", "shift", "bias"))
        epsilon = self._config.layer_norm_eps
        if self._half:
            operands = product, states, gain, shift, bias
            return self._op("SkipLayerNormalization", *operands, epsilon=epsilon, domain=_MICROSOFT)
        # On a CPU the fused operator takes four times as long as these three.
        total = self._op("Add", self._op("Add", product, bias), states)
        return self._op("LayerNormalization", total, gain, shift, epsilon=epsilon)

    def _products(self, values: str, names: list[str]) -> list[str]:
        """`values` times each named matrix."""
        if self._half:
            return [self._op("MatMul", values, self._restored(name)) for name in names]
        # GELU's outputs are never far below zero, which spares the widest pass of all.
        after_gelu = names[0].endswith("narrow")
        sizes = values if after_gelu else self._op("Abs", values)
        floor = self._constant(np.float32(_LOWEST_GELU if after_gelu else 1e-6))
        peaks = self._op("Max", self._op("ReduceMax", sizes, axes=[1]), floor)
        scales = self._op("Mul", peaks, self._constant(np.float32(1 / 127)))
        row_scales = self._op("Reshape", scales, self._constant([-1]))
        rounded = self._op("QuantizeLinear", values, row_scales, self._zeros, axis=0)
        one, zero = self._constant(np.float32(1)), self._constant(np.uint8(128))
        products = []
        for name in names:
            operands = rounded, self._weight(name), one, self._weight(f"{name}.scale"), zero
            product = self._op("MatMulIntegerToFloat", *operands, domain=_MICROSOFT)
            products.append(self._op("Mul", product, scales))
        return products

    def _restored(self, name: str) -> str:
        """A matrix in float16; ONNX Runtime works it out once, when it loads the graph."""
        matrix = self._op("Cast", self._weight(name), to=TensorProto.FLOAT)
        return self._working(self._op("Mul", matrix, self._weight(f"{name}.scale")))

    def _flat(self, states: str) -> str:
        return self._op("Reshape", states, self._constant([-1, self._config.hidden_size]))

    def _working(self, value: str) -> str:
        return self._op("Cast", value, to=TensorProto.FLOAT16) if self._half else value

    def _single(self, value: str) -> str:
        return self._op("Cast", value, to=TensorProto.FLOAT) if self._half else value

    def _float(self, name: str) -> str:
        return self._working(self._weight(name))

    def _weight(self, name: str) -> str:
        self._initializers[name] = self._stored[name]
        return name

    def _constant(self, value: Any) -> str:
        array = np.asarray(value, None if isinstance(value, np.generic) else np.int64)
        name = f"{array.dtype}:{value}"
        self._initializers[name] = numpy_helper.from_array(array, name)
        return name

    def _op(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

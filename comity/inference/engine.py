"""Running an encoder's graphs on windows, in length-sorted batches within a token budget."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from comity.artifacts import Manifest
from comity.inference.model import EngineOptions
from comity.inference.session import open_on_device, open_session
from comity.inference.windows import Window

Floats = NDArray[np.float32]

CPU_GRAPH = "cpu.onnx"
CPU_REST_GRAPH = "cpu_rest.onnx"
"""The layers after the early exit, in a model that has one."""
CUDA_GRAPH = "cuda.onnx"
_BATCH_TOKENS = {"cpu": 512, "cuda": 16_384}


class Output(NamedTuple):
    """One window's logits, shaped (tokens, columns), and the sum of its hidden states."""

    logits: Floats
    state_sum: Floats


class Engine:
    """On the CPU, a window's output is the same to the last bit in any batch.

    Rounding to 8 bits magnifies the smallest difference, so each row is scaled on its own and
    a window is padded to a width that depends on nothing but its own length.
    """

    def __init__(self, folder: Path, manifest: Manifest, options: EngineOptions) -> None:
        self._session, self.device = open_on_device(
            folder / CPU_GRAPH, folder / CUDA_GRAPH, options.device, threads=options.threads
        )
        self.max_batch_tokens = options.max_batch_tokens or _BATCH_TOKENS[self.device]
        self.hidden_size: int = manifest.config["hidden_size"]
        self._max_tokens: int = manifest.config["max_tokens"]
        self._rest = None
        if self.device == "cpu" and (exit_logits := manifest.config.get("exit_logits")):
            self._rest = open_session(folder / CPU_REST_GRAPH, threads=options.threads)
            self._exit_columns = [manifest.config["columns"][head] for head in exit_logits]
            self._exit_logits = np.array(list(exit_logits.values()), np.float32)

    def run(self, windows: Sequence[Window]) -> list[Output]:
        """One output for each window, in order."""
        outputs: dict[int, Output] = {}
        for width, members in self._batches([len(window.ids) for window in windows]):
            batch = [windows[index] for index in members]
            ids = np.array([w.ids + [0] * (width - len(w.ids)) for w in batch], np.int64)
            lengths = np.array([len(window.ids) for window in batch], np.int32)
            logits, sums = self._forward({"ids": ids, "lengths": lengths}, batch)
            outputs.update(zip(members, map(Output, logits, sums), strict=True))
        return [outputs[index] for index in range(len(windows))]

    def _batches(self, lengths: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
        """Each batch's width and members. A GPU prefers padding to another, smaller batch."""
        width, members = 0, list[int]()
        for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
            own = self._width(lengths[index])
            full = (len(members) + 1) * width > self.max_batch_tokens
            if members and (full or (own != width and self.device == "cpu")):
                yield width, members
                members = []
            if not members:
                width = own
            members.append(index)
        if members:
            yield width, members

    def _width(self, length: int) -> int:
        step = 8 if self.device == "cuda" else 2 if length <= 32 else 4
        return min(-(-length // step) * step, self._max_tokens)

    def _forward(self, inputs: dict[str, Any], batch: Sequence[Window]) -> Sequence[Floats]:
        if self.device == "cuda":
            binding = self._session.io_binding()
            for name, value in inputs.items():
                binding.bind_cpu_input(name, value)
            binding.bind_output("logits")
            binding.bind_output("state_sums")
            self._session.run_with_iobinding(binding)
            return binding.copy_outputs_to_cpu()
        if self._rest is None:
            return self._session.run(["logits", "state_sums"], inputs)
        logits, sums, states = self._session.run(["logits", "state_sums", "states"], inputs)
        margins = logits[:, :, self._exit_columns] - self._exit_logits
        unsure = [
            row
            for row, window in enumerate(batch)
            if any(margins[row, start:end].sum(0).max() > 0 for _, start, end, _ in window.segments)
        ]
        if unsure:
            rest = {"states": states[unsure], "lengths": inputs["lengths"][unsure]}
            logits[unsure] = self._rest.run(["logits"], rest)[0]
        return logits, sums

"""Running an encoder's graphs on windows, in length-sorted batches within a token budget."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from comity.artifacts import Manifest
from comity.inference.cuda import trying_cuda
from comity.inference.model import EngineOptions
from comity.inference.session import open_on_device, open_session
from comity.inference.windows import Window

Floats = NDArray[np.float32]

WEIGHTS = "weights.bin"
SCORER = "scorer.0"
"""The name of the last layer in the graphs. It is stored in float32."""
CPU_GRAPH = "cpu.onnx"
CPU_REST_GRAPH = "cpu_rest.onnx"
"""The layers after the early exit, in a model of release 0.1 that has one."""
CUDA_GRAPH = "cuda.onnx"
_BATCH_TOKENS = {"cpu": 512, "cuda": 16_384}
# Below these sizes a GPU spends its time on starting kernels, so padding costs next to nothing.
_NARROWEST_ON_CUDA = 32
_FEWEST_ROWS_ON_CUDA = 8


class Output(NamedTuple):
    """One window's logits, shaped (tokens, columns), and the sum of its hidden states."""

    logits: Floats
    state_sum: Floats


class Engine:
    """On the CPU, a window's output is the same to the last bit in any batch.

    Rounding to 8 bits magnifies the smallest difference, so each row is scaled on its own and
    a window is padded to a width that depends on nothing but its own length.

    On CUDA the first batch of each shape is slow, so batches are padded to a few shapes, and all of
    those are run once at the start. `CudaUnusable` says that this failed.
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
            if not options.early_exit:
                self._exit_logits[:] = -np.inf
        if self.device == "cuda":
            with trying_cuda():
                self._warm_up()

    def run(self, windows: Sequence[Window]) -> list[Output]:
        """One output for each window, in order."""
        outputs: dict[int, Output] = {}
        for width, members in self._batches([len(window.ids) for window in windows]):
            batch = [windows[index] for index in members]
            rows = [window.ids for window in batch]
            rows += [[0]] * (self._row_count(len(batch), width) - len(batch))
            logits, sums = self._forward(_inputs(rows, width), batch)
            outputs.update(zip(members, map(Output, logits, sums), strict=False))
        return [outputs[index] for index in range(len(windows))]

    def _warm_up(self) -> None:
        for width in {self._width(length) for length in range(1, self._max_tokens + 1)}:
            sizes = range(1, self._most_rows(width) + 1)
            for count in sorted({self._row_count(size, width) for size in sizes}, reverse=True):
                logits, _ = self._forward(_inputs([[0] * width] * count, width), [])
                if not np.isfinite(logits).all():
                    raise ArithmeticError("the GPU's results are not numbers")

    def _batches(self, lengths: Sequence[int]) -> Iterator[tuple[int, list[int]]]:
        """Each batch's width and members. A GPU prefers padding to another, smaller batch."""
        width, members = 0, list[int]()
        for index in sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True):
            own = self._width(lengths[index])
            if members and (
                len(members) == self._most_rows(width) or (own != width and self.device == "cpu")
            ):
                yield width, members
                members = []
            if not members:
                width = own
            members.append(index)
        if members:
            yield width, members

    def _width(self, length: int) -> int:
        if self.device == "cuda":
            return min(_power_of_two(max(length, _NARROWEST_ON_CUDA)), self._max_tokens)
        step = 2 if length <= 32 else 4
        return min(-(-length // step) * step, self._max_tokens)

    def _most_rows(self, width: int) -> int:
        return max(self.max_batch_tokens // width, 1)

    def _row_count(self, windows: int, width: int) -> int:
        if self.device == "cpu":
            return windows
        return min(_power_of_two(max(windows, _FEWEST_ROWS_ON_CUDA)), self._most_rows(width))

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


def _inputs(rows: Sequence[list[int]], width: int) -> dict[str, Any]:
    return {
        "ids": np.array([row + [0] * (width - len(row)) for row in rows], np.int64),
        "lengths": np.array([len(row) for row in rows], np.int32),
    }


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()

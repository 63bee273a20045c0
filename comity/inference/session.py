"""Opening ONNX Runtime sessions, and choosing the device."""

import logging
from pathlib import Path

import onnxruntime

from comity.artifacts import damaged
from comity.inference import cuda
from comity.inference.model import Device

_CUDA = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"
_log = logging.getLogger(__name__)


def open_session(graph: Path, *, threads: int = 1) -> onnxruntime.InferenceSession:
    """A session on the CPU. `BadArtifact` names a graph that does not load."""
    try:
        return onnxruntime.InferenceSession(graph, _options(threads), providers=[_CPU])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise damaged(graph.parent, f"{graph.name} does not load: {error}") from error


def open_on_device(
    cpu_graph: Path, cuda_graph: Path, device: Device, *, threads: int = 1
) -> tuple[onnxruntime.InferenceSession, str]:
    """A session and the device that it really runs on. `cuda` never falls back to the CPU."""
    if device != "cpu":
        try:
            return _open_cuda(cuda_graph, threads, insist=device == "cuda"), "cuda"
        except cuda.CudaUnusable as error:
            if device == "cuda":
                raise
            # Only someone who has a GPU wonders why it is idle.
            level = logging.INFO if cuda.find_card() else logging.DEBUG
            _log.log(level, "using the CPU: %s", error.reason)
    return open_session(cpu_graph, threads=threads), "cpu"


def _options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Every batch has another shape, so a planned memory layout would never be reused.
    options.enable_mem_pattern = False
    # A spinning thread takes its core from the other runners.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def _open_cuda(graph: Path, threads: int, *, insist: bool) -> onnxruntime.InferenceSession:
    """With `insist` a card that is not known to work is tried too: another build may suit it."""
    if _CUDA not in onnxruntime.get_available_providers():
        raise cuda.CudaUnusable(
            "this build of ONNX Runtime has no CUDA support (install onnxruntime-gpu)"
        )
    card = cuda.find_card()
    if card is None:
        raise cuda.CudaUnusable("no NVIDIA driver with a GPU was found")
    if card.obstacle and not insist:
        raise cuda.CudaUnusable(card.obstacle)
    options = _options(threads)
    # A failure is raised anyway, and a failed GPU would log a page for every request.
    options.log_severity_level = cuda.FATAL_ONLY
    with cuda.trying_cuda():
        missing = cuda.load_libraries()
        # The fallback would print to standard output, and move a failing session to the CPU.
        session = onnxruntime.InferenceSession(
            graph, options, providers=[_CUDA, _CPU], enable_fallback=False
        )
        # onnxruntime-gpu lists CUDA even when its libraries are missing; only the session knows.
        if _CUDA not in session.get_providers():
            raise RuntimeError(
                f"ONNX Runtime could not load {', '.join(missing) or 'the CUDA libraries'} "
                "(install Comity's `cuda` extra)"
            )
    return session

"""Opening ONNX Runtime sessions, and choosing the device."""

import ctypes
import logging
import sys
from pathlib import Path

import onnxruntime

from comity.artifacts import damaged
from comity.errors import InferenceFailed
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
            return _open_cuda(cuda_graph, threads), "cuda"
        except InferenceFailed as error:
            if device == "cuda":
                raise
            _log.debug("using the CPU: %s", error)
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


def _open_cuda(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    def refusal(reason: str) -> InferenceFailed:
        return InferenceFailed(
            f"device 'cuda' cannot be used: {reason}. Fix that, or choose 'auto' or 'cpu'"
        )

    if _CUDA not in onnxruntime.get_available_providers():
        raise refusal("this build of ONNX Runtime has no CUDA support (install onnxruntime-gpu)")
    if not _has_nvidia_driver():
        raise refusal("no NVIDIA driver with a GPU was found")
    # Finds CUDA and cuDNN where pip installed them.
    onnxruntime.preload_dlls()
    try:
        session = onnxruntime.InferenceSession(graph, _options(threads), providers=[_CUDA, _CPU])
    except Exception as error:
        raise refusal(str(error)) from error
    # onnxruntime-gpu lists CUDA even when its libraries are missing; only the session knows.
    if _CUDA not in session.get_providers():
        raise refusal("ONNX Runtime could not load the CUDA and cuDNN libraries")
    session.disable_fallback()
    return session


def _has_nvidia_driver() -> bool:
    """Asked first, because ONNX Runtime prints a page of errors when it tries CUDA in vain."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return bool(driver.cuInit(0) == 0)

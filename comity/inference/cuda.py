"""Finding an NVIDIA card and its libraries, and saying in one line why CUDA cannot be used."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache
from io import StringIO
from threading import Lock

import onnxruntime

from comity.errors import InferenceFailed

CAPABILITIES = ("7.5", "8.0", "8.6", "8.9", "9.0", "12.0")
"""The cards for which onnxruntime-gpu 1.32 has kernels. It has no PTX to compile for others."""
FATAL_ONLY = 4
"""A severity of ONNX Runtime's log."""

_USUAL_SEVERITY = 2
_CUDA_MAJOR = 13
# CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR in cuda.h.
_CAPABILITY_ATTRIBUTES = (75, 76)
_MAX_REASON = 400
_redirecting = Lock()


class CudaUnusable(InferenceFailed):
    """A model cannot start on the GPU. Under `auto` it runs on the CPU instead."""

    def __init__(self, reason: str) -> None:
        super().__init__(
            f"device 'cuda' cannot be used: {reason}. Fix that, or choose 'auto' or 'cpu'"
        )
        self.reason = reason


@dataclass(frozen=True)
class Card:
    """The first visible GPU. `cuda_version` is the newest that its driver supports."""

    name: str
    capability: str
    cuda_version: tuple[int, int]

    @property
    def obstacle(self) -> str | None:
        """Why ONNX Runtime's published build cannot run on it, if it cannot."""
        if self.capability not in CAPABILITIES:
            return (
                f"{self.name} has compute capability {self.capability}, and ONNX Runtime has "
                f"kernels only for {', '.join(CAPABILITIES)}"
            )
        major, minor = self.cuda_version
        if major < _CUDA_MAJOR:
            return (
                f"the NVIDIA driver supports CUDA {major}.{minor}, and ONNX Runtime needs "
                f"CUDA {_CUDA_MAJOR} (driver 580 or later)"
            )
        return None


def find_card() -> Card | None:
    """Ask the driver itself, which needs no CUDA library and takes no memory on the card."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    device, major, minor, version = (ctypes.c_int() for _ in range(4))
    if driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        return None
    name = ctypes.create_string_buffer(256)
    driver.cuDeviceGetName(name, len(name), device)
    for number, attribute in zip((major, minor), _CAPABILITY_ATTRIBUTES, strict=True):
        driver.cuDeviceGetAttribute(ctypes.byref(number), attribute, device)
    driver.cuDriverGetVersion(ctypes.byref(version))
    return Card(
        name.value.decode(errors="replace"),
        f"{major.value}.{minor.value}",
        (version.value // 1000, version.value % 1000 // 10),
    )


@cache
def load_libraries() -> list[str]:
    """Load CUDA and cuDNN, from where pip installed them if it did. Gives those that failed."""
    # From compute capability 9.0 on, attention would use cuDNN, which builds and keeps a plan for
    # every shape of batch. ONNX Runtime's other attention kernels need none.
    os.environ.setdefault("ORT_ENABLE_CUDNN_FLASH_ATTENTION", "0")
    # Its complaints go to standard output, where a command writes its results.
    with _redirecting, redirect_stdout(StringIO()) as printed:
        onnxruntime.preload_dlls()
    return re.findall(r"^Failed to load (.+?): ", printed.getvalue(), re.MULTILINE)


@contextmanager
def trying_cuda() -> Iterator[None]:
    """Turn whatever goes wrong into `CudaUnusable`, in place of ONNX Runtime's page of errors."""
    onnxruntime.set_default_logger_severity(FATAL_ONLY)
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no base class.
        card = find_card()
        reason = " ".join(str(error).split())
        if len(reason) > _MAX_REASON:
            # The cause tends to follow long paths and C++ signatures.
            reason = f"...{reason[-_MAX_REASON:]}"
        raise CudaUnusable(
            f"{card.obstacle}: {reason}" if card and card.obstacle else reason
        ) from error
    finally:
        onnxruntime.set_default_logger_severity(_USUAL_SEVERITY)

"""What the figures depend on: the processor, and whatever else was using it."""

import os
import platform
import re
from pathlib import Path
from time import perf_counter

import psutil

# The instructions that decide how fast 8-bit, 16-bit and 32-bit matrix products are.
_NOTABLE = {
    "avx2": "AVX2",
    "avx512f": "AVX-512",
    "avx_vnni": "AVX-VNNI",
    "avx512_vnni": "AVX512-VNNI",
    "avx512_bf16": "AVX512-BF16",
    "amx_int8": "AMX",
    "asimddp": "dot products",
    "i8mm": "I8MM",
    "bf16": "BF16",
}


def cores() -> int:
    """The cores that this process and all that it starts may use."""
    return len(psutil.Process().cpu_affinity()) if psutil.LINUX else psutil.cpu_count() or 1


def has_bfloat16() -> bool:
    """Without these instructions PyTorch emulates the type, slowly."""
    return any(name.endswith("BF16") for name in _instructions())


def describe() -> str:
    """Such as "2 cores of AMD EPYC (AVX2)"."""
    name = f"{cores()} cores of {_cpu_field('model name') or platform.machine()}"
    return f"{name} ({', '.join(_instructions())})" if _instructions() else name


class OtherPrograms:
    """Counts the CPU time that goes to anything but the benchmark, from its creation."""

    def __init__(self) -> None:
        self._start, self._before_s = perf_counter(), _others_s()

    def cores(self) -> float:
        """How many were busy, on average. Ask once the benchmark's own processes have ended."""
        return round(max(0.0, _others_s() - self._before_s) / (perf_counter() - self._start), 2)


def _others_s() -> float:
    kinds = ("user", "nice", "system", "steal")
    times = psutil.cpu_times()
    return float(sum(getattr(times, kind, 0.0) for kind in kinds) - sum(os.times()[:4]))


def _instructions() -> list[str]:
    flags = _cpu_field("flags|Features").split()
    return [name for flag, name in _NOTABLE.items() if flag in flags]


def _cpu_field(name: str) -> str:
    info = Path("/proc/cpuinfo")
    found = info.exists() and re.search(rf"^(?:{name})\s*: (.+)", info.read_text(), re.MULTILINE)
    return found[1] if found else ""

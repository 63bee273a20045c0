"""How many cores this process may really use."""

import math
import os
from collections.abc import Iterator
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that it may be scheduled on, or fewer if a container's CPU quota says so."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([visible or 1, *(math.ceil(quota) for quota in _quotas(root))])


def _quotas(root: Path) -> Iterator[float]:
    mount = root / "sys/fs/cgroup"
    groups = {mount, mount / "cpu"}
    for line in _words(root / "proc/self/cgroup"):
        # A limit on any enclosing group holds too.
        own = Path(line.split(":", 2)[-1].lstrip("/"))
        groups |= {mount / group for group in (own, *own.parents)}
    for group in groups:
        version_1 = _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        match _words(group / "cpu.max") or version_1:
            case [quota, period] if quota.isdigit():
                yield int(quota) / int(period)


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []

"""How many cores this process can keep busy. Python's own count ignores a container's limit."""

import math
import os
from contextlib import suppress
from pathlib import Path

# The files with the quota of processor time and its period, under each version of cgroups.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with suppress(OSError, ValueError):  # a quota of `max`, or of -1, is none
            quota, period = map(int, " ".join((cgroups / name).read_text() for name in names).split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores

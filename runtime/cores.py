"""How many cores this process may use."""

import math
import os
from pathlib import Path


def usable_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """Slurm and taskset narrow the affinity; containers set a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = quota_file.read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1

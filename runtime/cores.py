"""The CPU: what it is, and how many of its cores this process may use."""

import math
import os
import platform
from pathlib import Path

# These decide how fast ONNX Runtime's matrix products are, those in int8 above all.
_INSTRUCTIONS = {
    "avx2": "AVX2",
    "avx512f": "AVX-512",
    "avx512_vnni": "VNNI",
    "avx_vnni": "AVX-VNNI",
    "amx_int8": "AMX",
    "asimddp": "dot products",
}


def usable_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """Slurm and taskset narrow the affinity; containers set a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = quota_file.read_text().split()
        return min(cores or 1, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return cores or 1


def cpu_name() -> str:
    """On Linux, with its vector instructions: a virtual machine's name for it says little."""
    try:
        lines = Path("/proc/cpuinfo").read_text().splitlines()
    except OSError:
        lines = []
    facts = {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}
    flags = (facts.get("flags") or facts.get("Features", "")).split()
    name = facts.get("model name") or platform.processor() or platform.machine()
    known = ", ".join(label for flag, label in _INSTRUCTIONS.items() if flag in flags)
    return f"{name} ({known})" if known else name

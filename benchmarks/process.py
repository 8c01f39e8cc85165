"""What a whole command costs, in time and memory."""

import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

import psutil


@dataclass(frozen=True, slots=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # the peak of resident memory, summed over the job's processes


def measure(command: Sequence[str], folder: Path | None = None) -> Cost:
    started, peak = time.perf_counter(), 0
    cpu: dict[int, float] = {}
    processes: list[psutil.Process] = []
    with tempfile.TemporaryFile() as log, psutil.Popen(command, stderr=log, cwd=folder) as job:
        for tick in takewhile(lambda _: job.poll() is None, count()):
            with suppress(psutil.NoSuchProcess):
                if tick % 10 == 0:  # finding children scans every process, at the job's expense
                    processes = [job, *job.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in processes))
                cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in processes}
            time.sleep(0.05)
        if job.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(log.read().decode())
    return Cost(time.perf_counter() - started, sum(cpu.values()), peak / 1e6)


def seconds_of(command: Sequence[str]) -> float:
    """For commands so short that `measure` would look at them too seldom."""
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - started

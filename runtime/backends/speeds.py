"""What `mlmc doctor --benchmark` measured, kept so that `auto` can take the faster path."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from mlmc.files import atomic_file, cache_folder
from mlmc.runtime.options import GPU_BACKENDS, BackendName, Workload

# A GPU must save this share of the time, so that noise in the measurement does not choose it.
_MARGIN = 0.1


@dataclass(frozen=True, slots=True)
class Speed:
    """A whole job takes `start` seconds, and then does `rate` reviews a second."""

    start: float
    rate: float
    workers: int

    def seconds(self, workload: Workload, on_gpu: bool) -> float:
        """With no count of reviews, this is the time that each review adds."""
        # More workers than were measured are taken to help only the CPU. Fewer slow both down.
        scale = (workload.cores or self.workers) / self.workers
        rate = self.rate * (min(scale, 1) if on_gpu else scale)
        return 1 / rate if workload.reviews is None else self.start + workload.reviews / rate


# By the back end's name. It always has the CPU, and only GPU back ends that agreed with it.
Speeds = Mapping[str, Speed]


def faster_than_cpu(speeds: Speeds, workload: Workload) -> list[BackendName]:
    """The GPU back ends that would finish this work sooner than the CPU, the fastest first."""
    limit = speeds[BackendName.cpu].seconds(workload, on_gpu=False) * (1 - _MARGIN)
    seconds = {
        name: speeds[name].seconds(workload, True) for name in GPU_BACKENDS if name in speeds
    }
    return sorted((name for name in seconds if seconds[name] < limit), key=seconds.__getitem__)


def break_even(speeds: Speeds, name: BackendName) -> int:
    """The fewest reviews for which this back end is taken, if it is the faster in a long job."""
    cpu, gpu, share = speeds[BackendName.cpu], speeds[name], 1 - _MARGIN
    return max(1, math.ceil((gpu.start - share * cpu.start) / (share / cpu.rate - 1 / gpu.rate)))


def measured(model_hash: str) -> dict[str, Speeds]:
    """This model's speeds, by GPU. A record that cannot be read counts as none."""
    try:
        record = json.loads(_file(model_hash).read_bytes())
        return {gpu: _speeds(entries) for gpu, entries in record.items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def remember(model_hash: str, gpu: str, speeds: Speeds) -> None:
    record = {
        name: {backend: asdict(speed) for backend, speed in each.items()}
        for name, each in (measured(model_hash) | {gpu: speeds}).items()
    }
    with atomic_file(_file(model_hash)) as draft:
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def _speeds(entries: Mapping[str, Mapping[str, float]]) -> Speeds:
    speeds = {
        name: Speed(float(entry["start"]), float(entry["rate"]), int(entry["workers"]))
        for name, entry in entries.items()
    }
    if BackendName.cpu not in speeds or not all(s.rate > 0 < s.workers for s in speeds.values()):
        raise ValueError("The speeds cannot be compared.")
    return speeds


def _file(model_hash: str) -> Path:
    return cache_folder("speeds") / f"{model_hash}.json"

"""Which model runs, and how. Small and picklable, so that each worker opens its own pipeline."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from mlmc.errors import InputError


class BackendName(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    tensorrt = "tensorrt"
    torch = "torch"


# In the order in which `auto` tries them.
GPU_BACKENDS = (BackendName.tensorrt, BackendName.cuda)


@dataclass(frozen=True, slots=True)
class Workload:
    """What `auto` knows of a job."""

    reviews: int | None = None
    cores: int | None = None
    # A job that resumes must keep its back end, even if another would now be faster.
    begun_on: str | None = None


@dataclass(frozen=True, slots=True)
class RunOptions:
    model: Path | None = None  # a bundle or a checkpoint; None is the built-in model
    backend: str = BackendName.auto
    device: int | None = None  # which GPU
    threads: int | None = None  # None leaves it to the back end
    threshold: float | None = None  # None is the model's own
    workload: Workload | None = None  # None outside a job

    def check_device(self) -> None:
        if self.device is not None and self.backend == BackendName.cpu:
            raise InputError("--device picks a GPU, and --backend cpu uses none. Leave one out.")
        if self.device is not None and self.device < 0:
            raise InputError(f"GPUs are numbered from 0, but the device is {self.device}.")

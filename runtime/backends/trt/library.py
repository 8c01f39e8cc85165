"""Loads the installed TensorRT and keeps its log, as most failures are explained only there."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any

from mlmc.runtime.backends.nvidia import Gpu, GpuError, OutOfGpuMemory, find_gpu, require_cuda
from mlmc.runtime.faults import means_out_of_memory

TENSORRT, RTX = "tensorrt", "tensorrt_rtx"


@dataclass(frozen=True, slots=True)
class Library:
    name: str
    api: Any
    logger: Any
    log: list[str]  # warnings and errors since it was last cleared

    @property
    def is_rtx(self) -> bool:
        return self.name == RTX

    @property
    def release(self) -> str:
        return f"{self.name} {self.api.__version__}"

    def rtx_capability(self, capability: int) -> Any:
        """TensorRT-RTX's constant for a compute capability, or None if it does not support it."""
        return getattr(self.api.ComputeCapability, f"SM{capability}", None)

    def find_gpu(self, index: int) -> Gpu:
        """That GPU, if it and its driver can run the CUDA that the packages were built for."""
        gpu, package = find_gpu(index), self.name.replace("_", "-")
        for_cuda_12 = f'{package}-cu12 "cuda-bindings<13", after uninstalling those for CUDA 13'
        for name, major in _cuda_versions(package).items():
            require_cuda(major, name, gpu, for_cuda_12)
        return gpu

    def failure(self, what: str, fix: str) -> GpuError:
        reason = "; ".join(dict.fromkeys(self.log)) or "it gave no reason"
        kind = OutOfGpuMemory if means_out_of_memory(reason) else GpuError
        return kind(f"TensorRT could not {what} ({reason}). {fix}")


def load_library(with_gpu: bool) -> Library:
    """Prefer TensorRT if there is a GPU, and otherwise TensorRT-RTX, which builds without one."""
    order = (TENSORRT, RTX) if with_gpu else (RTX, TENSORRT)
    name = next((name for name in order if find_spec(name)), None)
    if name is None or not (find_spec("cuda") and find_spec("cuda.bindings")):
        raise GpuError(
            "TensorRT needs the 'tensorrt' extra, or 'tensorrt-rtx' for an RTX GPU or to build "
            'with no GPU. In your clone of mlmc, run: pip install ".[tensorrt]"'
        )
    try:
        api = import_module(name)
    except (ImportError, OSError) as error:
        raise GpuError(
            f"{name} is installed, but does not load ({error}). Reinstall it."
        ) from error
    if name == TENSORRT and int(api.__version__.partition(".")[0]) < 10:
        raise GpuError(
            f"TensorRT {api.__version__} is too old. In your clone of mlmc, run: "
            'pip install ".[tensorrt]"'
        )
    return _with_logger(name, api)


def _cuda_versions(package: str) -> dict[str, int]:
    """The installed packages that TensorRT needs, with the major version of each one's CUDA."""
    found = {}
    for major in (13, 12):
        with suppress(metadata.PackageNotFoundError):
            found[f"{package}-cu{major} {metadata.version(f'{package}-cu{major}')}"] = major
    with suppress(metadata.PackageNotFoundError):
        bindings = metadata.version("cuda-bindings")
        found[f"cuda-bindings {bindings}"] = int(bindings.partition(".")[0])
    return found


@cache
def _with_logger(name: str, api: Any) -> Library:
    """TensorRT keeps the first logger that it is given, so a process has only one."""
    log: list[str] = []

    class Logger(api.ILogger):
        def __init__(self) -> None:
            api.ILogger.__init__(self)

        def log(self, severity: Any, msg: str) -> None:
            if int(severity) <= int(api.ILogger.Severity.WARNING):
                log.append(" ".join(msg.split()))

    return Library(name, api, Logger(), log)

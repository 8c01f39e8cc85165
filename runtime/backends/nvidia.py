"""The NVIDIA driver, its GPUs, and their errors. It needs no package, and is cheap to import."""

import ctypes
import sys
from ctypes import byref, c_int, create_string_buffer
from dataclasses import dataclass
from typing import Any

from mlmc.errors import MlmcError

_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_MANAGEMENT = "nvml.dll" if sys.platform == "win32" else "libnvidia-ml.so.1"
# These numbers are from cuda.h.
_NO_DEVICE, _CAPABILITY_MAJOR, _CAPABILITY_MINOR = 100, 75, 76
# For each major version of CUDA: the oldest driver, and the oldest compute capability.
_NEEDS = {12: (525, 50), 13: (580, 75)}
DRIVER_FIX = "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES, or use --backend cpu."


class GpuError(MlmcError):
    """A GPU back end cannot open, or cannot go on."""


class OutOfGpuMemory(GpuError):
    """A smaller batch may still fit."""


@dataclass(frozen=True, slots=True)
class Gpu:
    index: int
    name: str
    capability: int  # 86 for compute capability 8.6

    def __str__(self) -> str:
        return f"{self.name} (SM {self.capability})"


@dataclass(frozen=True, slots=True)
class Driver:
    cuda: tuple[int, int]  # the newest CUDA that it supports
    release: str | None  # such as 580.65.06

    def __str__(self) -> str:
        cuda = "for CUDA {}.{}".format(*self.cuda)
        return f"{self.release}, {cuda}" if self.release else cuda


def has_driver() -> bool:
    try:
        ctypes.CDLL(_DRIVER)
    except OSError:
        return False
    return True


def require_driver() -> None:
    if not has_driver():
        raise GpuError(
            f"There is no NVIDIA driver ({_DRIVER} does not load). Install it, or start the "
            "container with --gpus; without an NVIDIA GPU, use --backend cpu."
        )


def find_driver() -> Driver:
    require_driver()
    version = _number("cuDriverGetVersion")
    return Driver((version // 1000, version % 1000 // 10), _release())


def list_gpus() -> list[Gpu]:
    """This starts the driver, which can take a second."""
    require_driver()
    if _call("cuInit", 0, allowed=_NO_DEVICE):
        return []
    return [_describe(index) for index in range(_number("cuDeviceGetCount"))]


def find_gpu(index: int) -> Gpu:
    gpus = list_gpus()
    if index >= len(gpus):
        raise GpuError(
            f"There is no GPU {index}: the driver shows {len(gpus)}, and --device counts from 0. "
            "Check `nvidia-smi` and CUDA_VISIBLE_DEVICES."
        )
    return gpus[index]


def require_cuda(major: int, package: str, gpu: Gpu, for_cuda_12: str) -> None:
    """Refuse a package whose CUDA is too new. `for_cuda_12` is what to give to `pip install`."""
    driver = find_driver()
    release, capability = _NEEDS.get(major, (None, 0))
    older = f"install the CUDA 12 packages: pip install {for_cuda_12}"
    if gpu.capability < capability:
        raise GpuError(
            f"{package} is built for CUDA {major}, which needs a GPU from SM {capability}, and "
            f"this is {gpu}. Use --backend cpu" + (f", or {older}" if major > 12 else ".")
        )
    if driver.cuda[0] < major:
        needed = f"NVIDIA driver {release} or newer" if release else "a newer NVIDIA driver"
        raise GpuError(
            f"{package} is built for CUDA {major}, which needs {needed}, and this driver is "
            f"{driver}. Update the driver" + (f", or {older}" if driver.cuda[0] >= 12 else ".")
        )


def _describe(index: int) -> Gpu:
    device, name = _number("cuDeviceGet", index), create_string_buffer(256)
    _call("cuDeviceGetName", name, len(name), device)
    major, minor = (
        _number("cuDeviceGetAttribute", part, device)
        for part in (_CAPABILITY_MAJOR, _CAPABILITY_MINOR)
    )
    return Gpu(index, name.value.decode(errors="replace"), 10 * major + minor)


def _release() -> str | None:
    """Only the management library knows it, and a container may lack that."""
    release = create_string_buffer(80)
    try:
        library = ctypes.CDLL(_MANAGEMENT)
        if library.nvmlInit_v2():
            return None
        library.nvmlSystemGetDriverVersion(release, len(release))
        library.nvmlShutdown()
    except (OSError, AttributeError):
        return None
    return release.value.decode() or None


def _number(function: str, *arguments: int) -> int:
    result = c_int()
    _call(function, byref(result), *arguments)
    return result.value


def _call(function: str, *arguments: Any, allowed: int = 0) -> int:
    try:
        status = getattr(ctypes.CDLL(_DRIVER), function)(*arguments)
    except AttributeError as error:
        raise GpuError(f"The NVIDIA driver has no {function}. {DRIVER_FIX}") from error
    if status not in (0, allowed):
        raise GpuError(f"The NVIDIA driver's {function} failed with error {status}. {DRIVER_FIX}")
    return status

"""A GPU, its stream and its memory, through the CUDA driver."""

import ctypes
from typing import Any

import numpy as np

from mlmc.runtime.backends.nvidia import DRIVER_FIX, Gpu, GpuError, OutOfGpuMemory


def make_current(gpu: Gpu) -> Any:
    """Make the GPU's context current in this thread, as TensorRT requires, and return it."""
    _call("cuInit", 0)
    context = _call("cuDevicePrimaryCtxRetain", _call("cuDeviceGet", gpu.index))
    _call("cuCtxSetCurrent", context)
    return context


class Buffer:
    """Memory that is kept from batch to batch, and only grows. Growing loses what it held."""

    def __init__(self, pinned: bool = False) -> None:
        self._allocate = "cuMemAllocHost" if pinned else "cuMemAlloc"
        self._free = "cuMemFreeHost" if pinned else "cuMemFree"
        self.address = self.size = 0

    def reserve(self, size: int) -> None:
        if size <= self.size:
            return
        roomy = max(size, 2 * self.size)
        self.release()
        try:
            self.address, self.size = int(_call(self._allocate, roomy)), roomy
        except OutOfGpuMemory:
            self.address, self.size = int(_call(self._allocate, size)), size

    def release(self) -> None:
        address, self.address, self.size = self.address, 0, 0
        if address:
            _call(self._free, address)


class Device:
    """One stream, and the buffers that the engines on it take turns to use."""

    def __init__(self, gpu: Gpu) -> None:
        self._context = make_current(gpu)
        self._stream = _call("cuStreamCreate", int(_driver().CUstream_flags.CU_STREAM_NON_BLOCKING))
        self.stream = int(self._stream)
        # Inputs and outputs lie at the same offsets in `tensors` and in its pinned copy.
        self.tensors, self.pinned, self.activations = Buffer(), Buffer(pinned=True), Buffer()

    def enter(self) -> None:
        _call("cuCtxSetCurrent", self._context)

    def upload(self, offset: int, array: np.ndarray) -> None:
        self.staged(offset, array.shape, array.dtype)[...] = array
        target, source = self.tensors.address + offset, self.pinned.address + offset
        _call("cuMemcpyHtoDAsync", target, source, array.nbytes, self._stream)

    def download(self, offset: int, size: int) -> None:
        target, source = self.pinned.address + offset, self.tensors.address + offset
        _call("cuMemcpyDtoHAsync", target, source, size, self._stream)

    def staged(self, offset: int, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
        """A view of pinned memory, which the next batch overwrites."""
        memory = (ctypes.c_byte * self.pinned.size).from_address(self.pinned.address)
        return np.ndarray(shape, dtype, memoryview(memory), offset)

    def wait(self) -> None:
        _call("cuStreamSynchronize", self._stream)

    def release_buffers(self) -> None:
        for buffer in (self.tensors, self.pinned, self.activations):
            buffer.release()

    def close(self) -> None:
        self.enter()
        self.release_buffers()
        _call("cuStreamDestroy", self._stream)


def _driver() -> Any:
    from cuda.bindings import driver

    return driver


def _call(function: str, *arguments: Any) -> Any:
    """Call a driver function, check the status that it returns, and return its result if any."""
    driver, fix = _driver(), DRIVER_FIX
    try:
        status, *results = getattr(driver, function)(*arguments)
    except RuntimeError as error:
        raise GpuError(f"The NVIDIA driver cannot run {function} ({error}). {fix}") from error
    if status == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        raise OutOfGpuMemory("The GPU is out of memory. Free some, or choose another --device.")
    if status != driver.CUresult.CUDA_SUCCESS:
        raise GpuError(f"The NVIDIA driver's {function} failed with {status.name}. {fix}")
    return results[0] if results else None

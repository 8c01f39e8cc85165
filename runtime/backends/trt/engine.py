"""One TensorRT engine: a batch goes to the GPU, runs, and comes back."""

from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from mlmc.model.bundle import ENGINE_INDEX
from mlmc.model.inputs import Arrays
from mlmc.runtime.backends.nvidia import OutOfGpuMemory
from mlmc.runtime.backends.trt.device import Device
from mlmc.runtime.backends.trt.kernels import Kernels
from mlmc.runtime.backends.trt.library import Library

_ALIGNMENT = 256  # TensorRT needs every address to be a multiple of this


@dataclass(frozen=True, slots=True)
class _Slot:
    shape: tuple[int, ...]
    dtype: np.dtype
    offset: int

    @property
    def size(self) -> int:
        return prod(self.shape) * self.dtype.itemsize


class Engine:
    def __init__(
        self, library: Library, runtime: Any, device: Device, file: Path, kernel_file: Path | None
    ) -> None:
        """`kernel_file` is for TensorRT-RTX, which compiles its kernels here."""
        self._library, self._device, self._file = library, device, file
        api = library.api
        library.log.clear()
        engine = runtime.deserialize_cuda_engine(file.read_bytes())
        self._check(engine is not None, "load")
        kernels = Kernels(library, engine, kernel_file) if kernel_file else None
        # By default a context would reserve the memory for the largest shape of the largest
        # profile.
        context = engine.create_execution_context(
            kernels.config if kernels else api.ExecutionContextAllocationStrategy.USER_MANAGED
        )
        self._check(context is not None, "make a context for")
        self._engine, self._context, self._kernels = engine, context, kernels
        self._profile: int | None = None
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self._dtypes = {name: np.dtype(api.nptype(engine.get_tensor_dtype(name))) for name in names}
        self._inputs = [n for n in names if engine.get_tensor_mode(n) == api.TensorIOMode.INPUT]
        self._outputs = [name for name in names if name not in self._inputs]

    def keep_kernels(self) -> None:
        if self._kernels:
            self._kernels.save()

    def run(self, profile: int, inputs: Arrays) -> Arrays:
        self._library.log.clear()
        self._device.enter()
        try:
            slots = self._run_in_stream(profile, inputs)
        except OutOfGpuMemory:
            # A buffer that grew for an earlier batch may be holding the memory that another needs
            # now.
            self._device.release_buffers()
            raise
        return {
            name: self._device.staged(slot.offset, slot.shape, slot.dtype).copy()
            for name, slot in slots.items()
            if name in self._outputs
        }

    def _run_in_stream(self, profile: int, inputs: Arrays) -> dict[str, _Slot]:
        device = self._device
        try:
            self._set_shapes(profile, inputs)
            slots = self._bind_tensors()
            self._bind_activations(profile)
            for name in self._inputs:
                device.upload(slots[name].offset, np.asarray(inputs[name], slots[name].dtype))
            self._check(self._context.execute_async_v3(device.stream), "run")
            for name in self._outputs:
                device.download(slots[name].offset, slots[name].size)
            return slots
        finally:
            # Wait even after a failure: no buffer may be reused or freed during a copy.
            device.wait()

    def _set_shapes(self, profile: int, inputs: Arrays) -> None:
        context = self._context
        if profile != self._profile:
            self._profile = None
            switched = context.set_optimization_profile_async(profile, self._device.stream)
            self._check(switched, f"choose profile {profile} of")
            # Switching profiles may queue copies, which must end before a buffer grows.
            self._device.wait()
            self._profile = profile
        for name in self._inputs:
            shape = inputs[name].shape
            self._check(context.set_input_shape(name, shape), f"give {name} {list(shape)} to")

    def _bind_tensors(self) -> dict[str, _Slot]:
        slots, end = {}, 0
        for name, dtype in self._dtypes.items():
            shape = self._shape(name)
            self._check(bool(shape) and min(shape) > 0, f"work out the shape of {name} in")
            slots[name] = _Slot(shape, dtype, end)
            end += -(-slots[name].size // _ALIGNMENT) * _ALIGNMENT
        self._device.tensors.reserve(end)
        self._device.pinned.reserve(end)
        for name, slot in slots.items():
            address = self._device.tensors.address + slot.offset
            self._check(self._context.set_tensor_address(name, address), f"bind {name} of")
        return slots

    def _shape(self, name: str) -> tuple[int, ...]:
        try:
            return tuple(self._context.get_tensor_shape(name))
        except ValueError:  # on failure TensorRT returns dimensions of length -1
            return ()

    def _bind_activations(self, profile: int) -> None:
        # TensorRT returns 0 if it cannot size these shapes; then use the profile's maximum.
        size = self._context.update_device_memory_size_for_shapes()
        size = size or self._engine.get_device_memory_size_for_profile_v2(profile)
        memory = self._device.activations
        memory.reserve(max(size, _ALIGNMENT))
        self._context.set_device_memory(memory.address, memory.size)

    def _check(self, succeeded: bool, action: str) -> None:
        if not succeeded:
            raise self._library.failure(
                f"{action} {self._file.name}",
                f"Delete {self._file.with_name(ENGINE_INDEX)} to have it built anew, "
                "or use another --backend.",
            )

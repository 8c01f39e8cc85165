"""A CUDA driver whose device memory is the host's. Queued work happens only when it is awaited."""

import ctypes
import threading
from collections import Counter

import numpy as np
from cuda.bindings import driver

OK = driver.CUresult.CUDA_SUCCESS


class FakeDriver:
    def __init__(self):
        self.capacity = 1 << 40  # bytes of device memory
        self.failing = {}  # a function's name, and the status that it returns
        self.calls = Counter()
        self.trace = []
        self.device, self.pinned = {}, {}
        self.streams = {}
        self._thread = threading.local()

    def install(self, monkeypatch):
        for name in self.functions():
            monkeypatch.setattr(driver, name, self._entry(name))

    @classmethod
    def functions(cls):
        return [name for name in vars(cls) if name.startswith("cu")]

    def _entry(self, name):
        def call(*arguments):
            assert name == "cuInit" or self.calls["cuInit"], "cuInit comes first"
            if name.startswith(("cuMem", "cuStream")):
                self.context_gpu()
            self.calls[name] += 1
            self.trace.append((name, arguments))
            if name in self.failing:
                return self.failing[name], None
            return getattr(self, name)(*arguments)

        return call

    def context_gpu(self):
        assert hasattr(self._thread, "gpu"), "this thread has no current context"
        return self._thread.gpu

    def view(self, blocks, address, size):
        assert any(
            start <= address and address + size <= start + len(block)
            for start, block in blocks.items()
        ), "outside every live allocation of this kind"
        return np.frombuffer((ctypes.c_uint8 * size).from_address(address), np.uint8)

    def enqueue(self, stream, work):
        self.streams[int(stream)].append(work)

    def _allocate(self, blocks, size):
        assert size > 0
        # 0xFF reads as NaN, so nothing can rely on fresh memory.
        memory = np.full(size + 256, 0xFF, np.uint8)
        block = memory[-memory.ctypes.data % 256 :][:size]
        blocks[block.ctypes.data] = block
        return block.ctypes.data

    def _free(self, blocks, address):
        assert not any(self.streams.values()), "freed while work is queued"
        del blocks[address]
        return (OK,)

    def _copy(self, target, source, stream):
        self.enqueue(stream, lambda: np.copyto(target, source))
        return (OK,)

    def cuInit(self, flags):
        return (OK,)

    def cuDeviceGet(self, ordinal):
        return OK, driver.CUdevice(ordinal)

    def cuDevicePrimaryCtxRetain(self, device):
        return OK, driver.CUcontext(int(device) + 1)

    def cuCtxSetCurrent(self, context):
        self._thread.gpu = int(context) - 1
        return (OK,)

    def cuStreamCreate(self, flags):
        handle = max(self.streams, default=99) + 1
        self.streams[handle] = []
        return OK, driver.CUstream(handle)

    def cuStreamDestroy(self, stream):
        del self.streams[int(stream)]
        return (OK,)

    def cuStreamSynchronize(self, stream):
        while self.streams[int(stream)]:
            self.streams[int(stream)].pop(0)()
        return (OK,)

    def cuMemAlloc(self, size):
        if size + sum(map(len, self.device.values())) > self.capacity:
            return driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY, None
        return OK, driver.CUdeviceptr(self._allocate(self.device, size))

    def cuMemAllocHost(self, size):
        return OK, self._allocate(self.pinned, size)

    def cuMemFree(self, address):
        return self._free(self.device, address)

    def cuMemFreeHost(self, address):
        return self._free(self.pinned, address)

    def cuMemcpyHtoDAsync(self, target, source, size, stream):
        views = self.view(self.device, target, size), self.view(self.pinned, source, size)
        return self._copy(*views, stream)

    def cuMemcpyDtoHAsync(self, target, source, size, stream):
        views = self.view(self.pinned, target, size), self.view(self.device, source, size)
        return self._copy(*views, stream)

"""The kernels that TensorRT-RTX compiles when an engine is loaded, kept from run to run."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from mlmc.files import atomic_file, cache_folder
from mlmc.hashing import short_hash
from mlmc.runtime.backends.nvidia import Gpu
from mlmc.runtime.backends.trt.library import Library


def kernel_file(engine_hash: str, gpu: Gpu) -> Path:
    """An engine that was built with no GPU compiles other kernels on each."""
    return cache_folder("kernels") / f"{short_hash(f'{engine_hash} {gpu}')}.cache"


class Kernels:
    """An engine's runtime configuration and cache. They must outlive its execution context."""

    def __init__(self, library: Library, engine: Any, file: Path) -> None:
        api, fix = library.api, "Update the NVIDIA driver, or use another --backend."
        self.config, self._file = engine.create_runtime_config(), file
        if self.config is None:
            raise library.failure("make a runtime configuration", fix)
        self.config.set_execution_context_allocation_strategy(
            api.ExecutionContextAllocationStrategy.USER_MANAGED
        )
        # A batch seldom has the shape of an earlier one, so kernels for single shapes would be
        # compiled all through a job, and the probes would not have checked them.
        self.config.dynamic_shapes_kernel_specialization_strategy = (
            api.DynamicShapesKernelSpecializationStrategy.NONE
        )
        self._cache, self._stored = self.config.create_runtime_cache(), b""
        with suppress(OSError):
            self._stored = file.read_bytes()
        # TensorRT-RTX rejects a cache that is damaged or for another driver, and compiles anew.
        if self._cache is not None and self._stored:
            self._cache.deserialize(self._stored)
        if self._cache is None or not self.config.set_runtime_cache(self._cache):
            raise library.failure("make a runtime cache", fix)

    def save(self) -> None:
        """A cache that cannot be written costs only time at the next start."""
        serialized = self._cache.serialize()
        if serialized is not None and (content := bytes(serialized)) != self._stored:
            with suppress(OSError), atomic_file(self._file) as draft:
                draft.write_bytes(content)

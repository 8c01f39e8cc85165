"""Runs a bundle's engines on TensorRT, without torch."""

import weakref
from contextlib import suppress
from functools import partial

from mlmc.model.batching import Shape
from mlmc.model.bundle import ENCODER, GRAPHS, TABLE, Bundle
from mlmc.model.inputs import Arrays
from mlmc.model.parity import load_probes
from mlmc.runtime.backends.gpu import GpuBackend, check_on_gpu, in_pieces
from mlmc.runtime.backends.nvidia import GpuError, find_gpu, require_driver
from mlmc.runtime.backends.trt.device import Device
from mlmc.runtime.backends.trt.engine import Engine
from mlmc.runtime.backends.trt.library import load_library
from mlmc.runtime.backends.trt.profiles import choose_profile, holds, sizes_of
from mlmc.runtime.backends.trt.store import find_engines
from mlmc.runtime.tally import Tally

_PAST_PROFILES = {ENCODER: Tally.SENTENCES_PAST_PROFILES, TABLE: Tally.REVIEWS_PAST_PROFILES}


class TensorRTBackend(GpuBackend):
    name = "tensorrt"

    def __init__(self, bundle: Bundle, device: int = 0, threads: int | None = None) -> None:
        super().__init__(bundle, threads)
        require_driver()
        library = load_library(with_gpu=True)
        gpu = find_gpu(device)
        found = find_engines(bundle, library, gpu)
        self._profiles = found.profiles
        memory = Device(gpu)
        weakref.finalize(self, _close, memory).atexit = False
        library.log.clear()
        try:
            self._runtime = library.api.Runtime(library.logger)
        except TypeError as error:  # the bindings raise this when TensorRT returns no object
            raise library.failure("start", "Update the NVIDIA driver.") from error
        self._engines = {
            graph: Engine(library, self._runtime, memory, found.file(graph)) for graph in GRAPHS
        }
        self._check_every_profile()

    def _check_every_profile(self) -> None:
        """Check each profile against the probes that fit it, since each has its own kernels.

        The probes go straight to the engine, so that the CPU fallback cannot answer them.
        """
        probes = load_probes(self._bundle.probes)
        for graph, profiles in self._profiles.items():
            own = [probe for probe in probes if probe.graph == graph]
            for index, profile in enumerate(profiles):
                fitting = [probe for probe in own if holds(profile, sizes_of(graph, probe.inputs))]
                run = partial(self._run_on_profile, index)
                check_on_gpu(self.name, run, fitting, self._bundle.precision)

    def _run_on_profile(self, index: int, graph: str, inputs: Arrays) -> Arrays:
        run = partial(self._engines[graph].run, index)
        return in_pieces(run, inputs, self._profiles[graph][index][0])

    def most_tables(self, shape: Shape) -> int:
        most, profiles = super().most_tables(shape), self._profiles[TABLE]
        index = choose_profile(profiles, (most, *shape))
        return 1 if index is None else min(most, profiles[index][0])

    def _run(self, graph: str, inputs: Arrays) -> Arrays:
        index = choose_profile(self._profiles[graph], sizes_of(graph, inputs))
        if index is None:
            return self._on_cpu(graph, inputs, _PAST_PROFILES[graph])
        run = partial(self._halving, graph, partial(self._engines[graph].run, index))
        return in_pieces(run, inputs, self._profiles[graph][index][0])


def _close(memory: Device) -> None:
    # After a GPU fault the driver refuses every call. That fault was reported when it happened.
    with suppress(GpuError):
        memory.close()

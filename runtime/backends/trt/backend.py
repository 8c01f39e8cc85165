"""Runs a bundle's engines on TensorRT, without torch."""

import weakref
from contextlib import suppress
from functools import partial

from mlmc.model.batching import Shape
from mlmc.model.bundle import ENCODER, GRAPHS, TABLE, Bundle
from mlmc.model.inputs import Arrays
from mlmc.model.parity import Probe, load_probes
from mlmc.runtime.backends.gpu import GpuBackend, check_on_gpu, in_pieces
from mlmc.runtime.backends.nvidia import GpuError, OutOfGpuMemory, require_driver
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.backends.trt.device import Device
from mlmc.runtime.backends.trt.engine import Engine
from mlmc.runtime.backends.trt.kernels import kernel_file
from mlmc.runtime.backends.trt.library import load_library
from mlmc.runtime.backends.trt.profiles import choose_profile, holds, largest_inputs, sizes_of
from mlmc.runtime.backends.trt.store import find_engines
from mlmc.runtime.tally import Tally

_PAST_PROFILES = {ENCODER: Tally.SENTENCES_PAST_PROFILES, TABLE: Tally.REVIEWS_PAST_PROFILES}


class TensorRTBackend(GpuBackend):
    name = "tensorrt"
    _bundle: Bundle

    def __init__(self, bundle: Bundle, device: int = 0, threads: int | None = None) -> None:
        super().__init__(bundle, threads)
        require_driver()
        library = load_library(with_gpu=True)
        gpu = library.find_gpu(device)
        found = find_engines(bundle, library, gpu)
        self._profiles = found.profiles
        memory = Device(gpu)
        weakref.finalize(self, _close, memory).atexit = False
        library.log.clear()
        try:
            self._runtime = library.api.Runtime(library.logger)
        except TypeError as error:  # the bindings raise this when TensorRT returns no object
            raise library.failure("start", "Update the NVIDIA driver.") from error
        self._engines: dict[str, Engine] = {}
        for graph in GRAPHS:
            file = found.file(graph)
            kernels = kernel_file(found.hashes[file.name], gpu) if library.is_rtx else None
            self._engines[graph] = Engine(library, self._runtime, memory, file, kernels)
        self._check_every_profile()
        # The checks took the most memory that any batch can, and a job may need far less.
        memory.release_buffers()
        for engine in self._engines.values():
            engine.keep_kernels()

    def _check_every_profile(self) -> None:
        """Check each profile against the probes that fit it, and at its largest shape.

        Each profile has its own kernels. The probes go straight to the engine, so that the CPU
        fallback cannot answer them.
        """
        probes = load_probes(self._bundle.probes)
        cpu = OnnxBackend(self._bundle.graphs, self._threads)
        for graph, profiles in self._profiles.items():
            own = [probe for probe in probes if probe.graph == graph]
            for index, profile in enumerate(profiles):
                fitting = [probe for probe in own if holds(profile, sizes_of(graph, probe.inputs))]
                run = partial(self._run_on_profile, index)
                check_on_gpu(self.name, run, fitting, self._bundle.precision)
                inputs = largest_inputs(graph, profile, own[-1].inputs)
                self._check_full_batch(index, Probe(graph, inputs, cpu.run(graph, inputs)))

    def _check_full_batch(self, index: int, one: Probe) -> None:
        """The stored probes are small, so the CPU has answered this one. It fills the batch."""
        size = self._profiles[one.graph][index][0]
        run = partial(self._run_on_profile, index)
        while size:
            inputs, outputs = (
                {name: array.repeat(size, axis=0) for name, array in side.items()}
                for side in (one.inputs, one.outputs)
            )
            try:
                check_on_gpu(
                    self.name, run, [Probe(one.graph, inputs, outputs)], self._bundle.precision
                )
                return
            except OutOfGpuMemory:
                # A job would halve this batch too, and run on the CPU what does not fit alone.
                size //= 2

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

"""What GPU back ends share: the probe check, overlap with the host, and batches too large."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from threading import Lock

import numpy as np

from mlmc.errors import InputError
from mlmc.model.bundle import ENCODER, TABLE, Bundle
from mlmc.model.inputs import Arrays
from mlmc.model.parity import GPU_TOLERANCES, ParityError, Probe, check_probes
from mlmc.runtime.backends.base import GPU_BUDGET, Backend
from mlmc.runtime.backends.nvidia import GpuError, OutOfGpuMemory
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.tally import Tally

Run = Callable[[Arrays], Arrays]

_PAST_MEMORY = {ENCODER: Tally.SENTENCES_PAST_MEMORY, TABLE: Tally.REVIEWS_PAST_MEMORY}


@dataclass(frozen=True, slots=True)
class Graphs:
    """What a GPU back end needs of a model that is not a bundle."""

    graphs: Mapping[str, Path]
    probes: Iterable[Probe]
    precision: str


class GpuBackend(Backend):
    budget = GPU_BUDGET

    def __init__(self, bundle: Bundle | Graphs, threads: int | None) -> None:
        super().__init__()
        refuse_int8(bundle.precision)
        self._bundle, self._threads = bundle, threads
        self._lock = Lock()

    @abstractmethod
    def _run(self, graph: str, inputs: Arrays) -> Arrays:
        """Called by one thread at a time."""

    def run(self, graph: str, inputs: Arrays) -> Arrays:
        with self._lock:
            return self._run(graph, inputs)

    def run_all(self, graph: str, batches: Iterable[Arrays]) -> Iterator[Arrays]:
        # The GPU is driven from a thread, because a graph with a loop blocks until it has run.
        with ThreadPoolExecutor(1) as gpu:
            running: Future[Arrays] | None = None
            for inputs in batches:
                earlier, running = running, gpu.submit(self.run, graph, inputs)
                if earlier:
                    yield earlier.result()
            if running:
                yield running.result()

    def _halving(self, graph: str, run: Run, inputs: Arrays) -> Arrays:
        try:
            return run(inputs)
        except OutOfGpuMemory:
            size = batch_size(inputs)
        if size == 1:
            return self._on_cpu(graph, inputs, _PAST_MEMORY.get(graph, Tally.INPUTS_PAST_MEMORY))
        self.counters[Tally.BATCHES_HALVED] += 1
        return in_pieces(lambda half: self._halving(graph, run, half), inputs, -(-size // 2))

    def _on_cpu(self, graph: str, inputs: Arrays, reason: Tally) -> Arrays:
        self.counters[reason] += batch_size(inputs)
        # These are the largest inputs and the batch was sized for a GPU, so they run one by one.
        return in_pieces(lambda one: self._cpu.run(graph, one), inputs, 1)

    @cached_property
    def _cpu(self) -> OnnxBackend:
        return OnnxBackend(self._bundle.graphs, self._threads)


def refuse_int8(precision: str) -> None:
    if precision not in GPU_TOLERANCES:
        raise InputError(
            f"An {precision} bundle runs only on the CPU. For a GPU, export with --precision fp16."
        )


def check_on_gpu(
    name: str, run: Callable[[str, Arrays], Arrays], probes: Iterable[Probe], precision: str
) -> None:
    try:
        check_probes(run, probes, GPU_TOLERANCES[precision])
    except ParityError as error:
        fix = "another --backend" if precision == "fp32" else "an fp32 bundle, or another --backend"
        raise GpuError(
            f"The {name} back end gives wrong results on this GPU, and was not used. {error} "
            f"Use {fix}."
        ) from error


def batch_size(inputs: Arrays) -> int:
    return len(next(iter(inputs.values())))


def in_pieces(run: Run, inputs: Arrays, size: int) -> Arrays:
    if batch_size(inputs) <= size:
        return run(inputs)
    pieces = [
        run({name: array[start : start + size] for name, array in inputs.items()})
        for start in range(0, batch_size(inputs), size)
    ]
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}

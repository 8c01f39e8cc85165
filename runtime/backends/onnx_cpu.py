"""ONNX Runtime on the CPU, tuned for each kind of encoder."""

from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import onnxruntime

from mlmc.model.bundle import ENCODER, TABLE
from mlmc.model.inputs import Arrays
from mlmc.runtime.backends.base import CPU_TRANSFORMER_BUDGET
from mlmc.runtime.backends.onnx_runtime import OnnxBackend, session_options
from mlmc.runtime.cores import usable_cores

_MOST_PLANNED_CELLS = 10_000


class StaticBackend(OnnxBackend):
    """For static vectors, where the table's many small operators take most of the time.

    Planning their memory saves a tenth of it. Large tables go without, to keep the peak low.
    """

    def __init__(self, graphs: Mapping[str, Path], threads: int | None = None) -> None:
        super().__init__(graphs, threads)
        options = session_options(threads)
        options.enable_mem_pattern = True
        self._planned = self._session(graphs[TABLE], options)

    def _session_for(self, graph: str, inputs: Arrays) -> onnxruntime.InferenceSession:
        if graph == TABLE:
            batch, rows = inputs["review_states"].shape[:2]
            if batch * rows * inputs["rebuttal_states"].shape[1] <= _MOST_PLANNED_CELLS:
                return self._planned
        return super()._session_for(graph, inputs)


class TransformerBackend(OnnxBackend):
    """Gives each thread its own batch of sentences, so that none waits between two operators."""

    def __init__(self, graphs: Mapping[str, Path], threads: int | None = None) -> None:
        self._encoder, self._threads = graphs[ENCODER], threads or usable_cores()
        super().__init__(graphs, threads, CPU_TRANSFORMER_BUDGET)

    def _session(
        self, path: Path, options: onnxruntime.SessionOptions
    ) -> onnxruntime.InferenceSession:
        return super()._session(path, session_options(1) if path == self._encoder else options)

    def run_all(self, graph: str, batches: Iterable[Arrays]) -> Iterator[Arrays]:
        if graph != ENCODER or self._threads == 1:
            yield from super().run_all(graph, batches)
            return
        with ThreadPoolExecutor(self._threads) as pool:
            yield from pool.map(partial(self.run, graph), batches)

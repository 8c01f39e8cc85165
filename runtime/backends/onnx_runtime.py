"""A bundle's graphs on ONNX Runtime."""

from collections.abc import Mapping
from pathlib import Path

import onnxruntime

from mlmc.model.batching import Budget
from mlmc.model.inputs import Arrays
from mlmc.runtime.backends.base import CPU_BUDGET, Backend


def session_options(threads: int | None) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = threads or 0
    # A spinning thread would take a core from the host's work between two graphs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # With memory patterns, a few large tables of different shapes double the peak.
    options.enable_mem_pattern = False
    return options


class OnnxBackend(Backend):
    name = "cpu"

    def __init__(
        self, graphs: Mapping[str, Path], threads: int | None = None, budget: Budget = CPU_BUDGET
    ) -> None:
        super().__init__()
        self.budget = budget
        options = session_options(threads)
        self._sessions = {name: self._session(path, options) for name, path in graphs.items()}
        self._outputs = {
            name: [output.name for output in session.get_outputs()]
            for name, session in self._sessions.items()
        }

    def _session(
        self, path: Path, options: onnxruntime.SessionOptions
    ) -> onnxruntime.InferenceSession:
        return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

    def run(self, graph: str, inputs: Arrays) -> Arrays:
        names = self._outputs[graph]
        return dict(zip(names, self._session_for(graph, inputs).run(names, inputs), strict=True))

    def _session_for(self, graph: str, inputs: Arrays) -> onnxruntime.InferenceSession:
        return self._sessions[graph]

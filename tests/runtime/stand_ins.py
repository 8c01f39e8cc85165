"""Workers whose GPU is the CPU. They are in a module that child processes can import."""

import os
from dataclasses import replace

from mlmc.model.bundle import Bundle
from mlmc.model.manifest import model_folder
from mlmc.runtime.backends.base import GPU_BUDGET
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.batch import PairsWorker


class Pretender(OnnxBackend):
    name, budget = "cuda", GPU_BUDGET


def on_pretender(columns, options, backend):
    backend = backend or Pretender(Bundle.open(model_folder(options.model)).graphs, 1)
    return PairsWorker(columns, options, backend)


class Named:
    """It tells which back end it was asked for. `auto` ends on the CPU, or kills its process."""

    notices, on_one_core, backend = (), True, Pretender

    def __init__(self, crashes, options, backend):
        if crashes and options.backend != "cpu":
            os._exit(7)
        self.options, self.settings = replace(options, workload=None), {"backend": "cpu"}

    def __call__(self, task):
        return self.options

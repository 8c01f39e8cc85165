"""Exports an essay model's graphs, and checks each against torch at sizes that were not traced."""

from collections.abc import Sequence
from pathlib import Path

import onnx

from mlmc.essays.model import AXES, ENCODER, EssayModel
from mlmc.essays.nn.encoder import Encoder
from mlmc.essays.nn.network import EssayNetwork
from mlmc.essays.probes import checking_probes, probes_of
from mlmc.export.graphs import trace
from mlmc.model.parity import TOLERANCES, check_probes
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.backends.torch_backend import TorchBackend

_TRACED = (22, 9, 14)  # the number of words in each document


def export_graphs(
    model: EssayModel, encoder: Encoder, networks: Sequence[EssayNetwork], folder: Path
) -> float:
    """Write the graphs, and return their largest difference from torch. Raises `ParityError`."""
    modules = {ENCODER: encoder} | {k: v for each in networks for k, v in each.graphs.items()}
    reference, paths = TorchBackend(modules, model.outputs, "cpu"), model.graphs(folder)
    for probe in probes_of(model, reference, _TRACED):
        name = probe.graph
        onnx.save(trace(modules[name], probe.inputs, model.outputs[name], AXES), paths[name])
    probes = checking_probes(model, reference)
    return check_probes(OnnxBackend(paths).run, probes, TOLERANCES["fp32"])

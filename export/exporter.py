"""From a checkpoint to a bundle."""

from pathlib import Path

import onnx

from mlmc import __version__
from mlmc.export.bundling import finish_bundle, refuse_precision, refuse_to_replace_other_files
from mlmc.export.graphs import share_tensors, trace
from mlmc.export.lookups import project_before_lookup
from mlmc.export.phrases import look_up_phrases
from mlmc.export.samples import traced_examples
from mlmc.files import atomic_folder
from mlmc.model.bundle import AXES, ENCODER, PROBES, TABLE, graph_outputs
from mlmc.model.host import VECTORS
from mlmc.model.parity import save_probes
from mlmc.nn.checkpoint import Checkpoint, save_token_vectors
from mlmc.nn.token_vectors import StaticVectors
from mlmc.runtime.backends.probing import make_probes
from mlmc.runtime.backends.torch_backend import TorchBackend


def export_checkpoint(checkpoint: Checkpoint, out: Path, precision: str = "fp32") -> float:
    """Write the bundle, and return its largest difference from torch."""
    host, network = checkpoint.host, checkpoint.network
    refuse_precision(precision, host.config.token_vectors)
    refuse_to_replace_other_files(out)
    reference = TorchBackend.of(network)
    modules = {ENCODER: network.embedder, TABLE: network.table}
    with atomic_folder(out) as draft:
        entries = host.save(draft) | {"checkpoint": checkpoint.hash, "mlmc": __version__}
        for name, example in traced_examples(host, reference).items():
            model = trace(
                modules[name], example, graph_outputs(host.config.point_heads)[name], AXES
            )
            if name == ENCODER and isinstance(network.embedder.tokens, StaticVectors):
                project_before_lookup(model.graph)
                look_up_phrases(model.graph)
                save_token_vectors(network.embedder.tokens, draft)
                share_tensors(model, draft / VECTORS)
            onnx.save(model, draft / f"{name}.onnx")
        save_probes(make_probes(host, reference), draft / PROBES)
        return finish_bundle(draft, entries, precision)

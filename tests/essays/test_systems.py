"""Each system learns, and its ONNX graphs agree with torch."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from mlmc.essays.conll import read_corpus
from mlmc.essays.labels import Document
from mlmc.essays.model import ENCODER
from mlmc.essays.pipeline import EssayPipeline
from mlmc.essays.probes import probes_of
from mlmc.essays.training.data import prepare
from mlmc.essays.training.learner import ESSAY_CHECKPOINT
from mlmc.essays.training.run import untrained_network
from mlmc.model.parity import TOLERANCES, check_probes
from mlmc.nn.checkpoint import WEIGHTS, load_trainable_weights
from mlmc.runtime.backends.torch_backend import TorchBackend
from mlmc.text.limits import LimitError
from tests.essays.running import evaluate

every_system = pytest.mark.parametrize("system", ["joint", "blcc", "mtl", "parser", "transition"])


@every_system
def test_it_learns_and_scores_as_it_did_in_training(model_of, essay_files, system):
    card = evaluate(essay_files / "paragraph-dev.dat", "--model", model_of(system))
    history = ESSAY_CHECKPOINT.read(model_of(system) / "member-1")["history"]
    best = max(reversed(history), key=lambda record: record["mean_f1"])
    for measure in ("component_f1_100", "relation_f1_100"):
        assert card[measure] == round(best[measure], 2) > 90


@every_system
def test_onnx_agrees_with_torch_and_padding_changes_nothing(model_of, essay_files, system):
    exported = EssayPipeline.open(model_of(system))
    model = exported.model
    train, dev = (
        read_corpus(essay_files / f"paragraph-{p}.dat").documents for p in ("train", "dev")
    )
    data = prepare(model.config, train, dev, torch.device("cpu"))
    network = untrained_network(1, model.config, data)
    load_trainable_weights(network, load_file(model_of(system) / "member-1" / WEIGHTS))
    reference = TorchBackend({ENCODER: data.encoder} | network.graphs, model.outputs, "cpu")

    for lengths in [(2,), (1, 1, 1), (130, 3, 47, 12)]:
        probes = list(probes_of(model, reference, lengths))
        assert {probe.graph for probe in probes} == set(model.outputs)
        assert check_probes(exported.backend.run, probes, TOLERANCES["fp32"]) < 2e-5
    # The first document of a probe is the same, whatever follows it.
    alone, padded = (probes_of(model, reference, lengths) for lengths in [(13,), (13, 40)])
    for one, other in zip(alone, padded, strict=True):
        for name, wanted in one.outputs.items():
            found = other.outputs[name][tuple(map(slice, wanted.shape))]
            np.testing.assert_allclose(found, wanted, atol=1e-4, err_msg=name)
    assert list(exported.mine(dev)) == list(EssayPipeline(model, reference).mine(dev))


def test_a_paragraph_s_role_counts_unless_it_is_switched_off(model_of, essay_files):
    config = EssayPipeline.open(model_of("mtl")).model.config
    documents = read_corpus(essay_files / "paragraph-dev.dat").documents
    data = prepare(config, documents, documents, torch.device("cpu"))
    inputs = torch.ones(2, 3, 12), torch.tensor([3, 3]), torch.tensor([2, 4])
    for roles in (True, False):
        network = untrained_network(1, replace(config, paragraph_roles=roles), data).eval()
        assert torch.allclose(*network.tagger.reader(*inputs), atol=1e-6) != roles


@pytest.mark.parametrize(("system", "limit"), [("parser", "2,000"), ("joint", "500")])
def test_a_table_too_large_is_refused(model_of, system, limit):
    words = ["Clearly", "gardens", "help", "towns", "."] * 600
    with pytest.raises(LimitError, match=f"limit is {limit}"):
        list(EssayPipeline.open(model_of(system)).mine([Document(words)]))

"""Each variant of the paper, from training to findings."""

import numpy as np
import pytest
from safetensors.numpy import load_file

from mlmc.model.analysis import Exchange
from mlmc.model.bundle import ENCODER, TABLE
from mlmc.nn.checkpoint import Checkpoint
from mlmc.readers.rr import read_rr
from mlmc.runtime.backends.probing import sample_sentences, sample_tables
from mlmc.runtime.backends.torch_backend import TorchBackend
from mlmc.runtime.options import RunOptions
from mlmc.runtime.pipeline import Pipeline
from tests.checks import assert_padding_changes_nothing

SHORT = {"epochs": 1, "layers": 1, "closing_lstm": False}  # each adds to the time of an export
VARIANTS = {
    "five layers": {"layers": 5},
    "bi-cross": {"crossing": "bi"},
    "bi-cross, two layers": {"crossing": "bi", "layers": 2},
    "lstm not shared": {"share_lstm": False},
    "crf not shared": {"share_crf": False},
    "neither shared": {"share_lstm": False, "share_crf": False},
    "no cross update": {"cross_update": False},
    "no attention loss": {"attention_weight": 0},
    "loss weights": {"pair_weight": 0.7, "attention_weight": 2.5},
    "cnn": {"pair_head": "cnn"},
    "cls": {"token_vectors": "frozen", "sentence_vector": "cls"},
    "fine-tuned": {"token_vectors": "fine_tuned"},
    "pipeline": {"system": "pipeline"},
    "multi-task": {"system": "multi_task"},
    "no sentence cues": {"sentence_cues": False},
    "no cell cues": {"cell_cues": False},
}
# The graphs of these hold nothing that those of "neither shared" and "bi-cross, two layers" lack.
COVERED = {"no attention loss", "loss weights", "lstm not shared", "crf not shared", "bi-cross"}


@pytest.fixture(scope="module")
def exchanges(rr_files):
    return [Exchange(each.review, each.rebuttal) for each in read_rr(rr_files[1])]


@pytest.fixture
def outputs(checkpoint_of):
    """A variant's outputs, before and after `change(inputs)`."""

    def compared(name, change):
        checkpoint = Checkpoint.load(checkpoint_of("default", **SHORT | VARIANTS[name]))
        backend = TorchBackend.of(checkpoint.network)
        inputs = sample_tables(checkpoint.host, backend, [(4, 5)])
        before = backend.run(TABLE, inputs)
        change(inputs)
        return before, backend.run(TABLE, inputs)

    return compared


def cells(folder, exchanges):
    return Pipeline.open(RunOptions(folder, "torch")).analyse(exchanges[:1])[0].cells


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_trains_and_is_not_the_default(name, checkpoint_of, exchanges):
    variant = cells(checkpoint_of("default", **SHORT | VARIANTS[name]), exchanges)
    assert np.abs(variant - cells(checkpoint_of("default", **SHORT), exchanges)).max() > 1e-4


@pytest.mark.parametrize("name", [name for name in VARIANTS if name not in COVERED])
def test_a_variant_s_graphs_match_torch(name, checkpoint_of, bundle_of, exchanges):
    settings = SHORT | VARIANTS[name]
    torch = Pipeline.open(RunOptions(checkpoint_of("default", **settings), "torch"))
    onnx = Pipeline.open(RunOptions(bundle_of("default", **settings), "cpu"))

    for one, other in zip(torch.analyse(exchanges), onnx.analyse(exchanges), strict=True):
        assert (one.points, one.answers, one.pairs) == (other.points, other.answers, other.pairs)
        np.testing.assert_allclose(one.cells, other.cells, atol=1e-4)
    tables = sample_tables(torch.host, torch.backend, [(1, 1), (7, 2), (3, 8)])
    assert_padding_changes_nothing(onnx.backend, TABLE, tables)
    assert_padding_changes_nothing(onnx.backend, ENCODER, sample_sentences(torch.host, [3, 9, 4]))


@pytest.mark.parametrize("setting", ["pair_weight", "attention_weight", "attention_decay"])
def test_each_loss_setting_changes_what_is_learnt(setting, checkpoint_of, exchanges):
    usual = cells(checkpoint_of("default", epochs=1, layers=2), exchanges)
    changed = cells(checkpoint_of("default", epochs=1, layers=2, **{setting: 0.1}), exchanges)
    assert np.abs(usual - changed).max() > 1e-4


def test_unshared_crfs_learn_their_own_transitions(checkpoint_of):
    for name, shared in [("lstm not shared", True), ("crf not shared", False)]:
        host = Checkpoint.load(checkpoint_of("default", **SHORT | VARIANTS[name])).host
        review, rebuttal = host.transitions
        assert np.array_equal(review.between, rebuttal.between) == shared


def test_only_fine_tuning_changes_the_encoder(checkpoint_of, tiny_bert):
    key = "encoder.layer.0.output.dense.weight"
    for name, frozen in [("cls", True), ("fine-tuned", False)]:
        folder = checkpoint_of("default", **SHORT | VARIANTS[name])
        trained = load_file(folder / "encoder" / "model.safetensors")[key]
        assert np.array_equal(trained, load_file(tiny_bert / "model.safetensors")[key]) == frozen


@pytest.mark.parametrize(
    ("name", "has_context"), [("pipeline", False), ("multi-task", True), ("bi-cross", True)]
)
def test_only_the_pipeline_pairs_two_sentences_by_themselves(outputs, name, has_context):
    def change_the_last_answer(inputs):
        inputs["rebuttal_states"][0, -1] += 1

    before, after = outputs(name, change_the_last_answer)
    assert np.array_equal(before["cells"][0, :, :-1], after["cells"][0, :, :-1]) != has_context


@pytest.mark.parametrize(("crossing", "crosses"), [("multi", False), ("bi", True)])
def test_without_cross_update_only_bi_cross_tags_see_the_other_side(
    checkpoint_of, crossing, crosses
):
    settings = SHORT | {"crossing": crossing, "cross_update": False}
    checkpoint = Checkpoint.load(checkpoint_of("paper", **settings))
    backend = TorchBackend.of(checkpoint.network)
    inputs = sample_tables(checkpoint.host, backend, [(4, 5)])
    before = backend.run(TABLE, inputs)["review_emissions"]
    inputs["rebuttal_states"] += 1
    assert np.array_equal(before, backend.run(TABLE, inputs)["review_emissions"]) != crosses


def test_the_closing_lstm_changes_tags_and_cells(checkpoint_of):
    checkpoint = Checkpoint.load(checkpoint_of("default"))
    backend = TorchBackend.of(checkpoint.network)
    inputs = sample_tables(checkpoint.host, backend, [(4, 5)])
    before = backend.run(TABLE, inputs)
    checkpoint.network.table.closing = None
    after = backend.run(TABLE, inputs)
    for name in ("review_emissions", "rebuttal_emissions", "cells"):
        assert not np.array_equal(before[name], after[name])
    assert np.array_equal(before["attention"], after["attention"])

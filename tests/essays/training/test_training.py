"""`mlmc essays train`: inputs, targets, the search, and runs that stop."""

import shutil
from random import Random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from mlmc.console import logging_to_stderr
from mlmc.errors import InputError
from mlmc.essays.config import make_config
from mlmc.essays.conll import read_corpus
from mlmc.essays.labels import Document
from mlmc.essays.model import ESSAY_MODEL
from mlmc.essays.nn.encoder import lower_layers
from mlmc.essays.pipeline import EssayPipeline
from mlmc.essays.repairs import repair
from mlmc.essays.training import run
from mlmc.essays.training.data import prepare
from mlmc.essays.training.glove import check_coverage, read_glove
from mlmc.essays.training.learner import ESSAY_CHECKPOINT, EssayLearner
from mlmc.essays.training.targets import UNKNOWN, table_targets, token_heads
from mlmc.nn.checkpoint import WEIGHTS, load_trainable_weights
from tests.commands import mlmc, refused
from tests.essays.corpus import TINY, labels
from tests.essays.running import VERSION_1, evaluate

CPU = torch.device("cpu")
GOLD = repair(labels("B-Premise:1:Attack O B-Claim:For I-Claim:For I-Claim:For")).components


@pytest.fixture
def task_of(essay_files, tmp_path):
    def task(**settings):
        config = make_config(TINY | {"glove_file": essay_files / "glove.txt"} | settings)
        documents = read_corpus(essay_files / "paragraph-train.dat").documents
        data = prepare(config, documents, documents, CPU)
        return EssayLearner(run.untrained_network(1, config, data), data, CPU, tmp_path, "")

    return task


@pytest.mark.slow
def test_a_search_on_windowed_essays_resumes_and_votes(
    training_command, essay_files, tiny_bert, tmp_path, monkeypatch
):
    settings = {"glove_file": "", "encoder": tiny_bert, "window": 16, "epochs": 2, "system": "mtl"}
    command = [*training_command(tmp_path, "essay", **settings), "--search", 2]
    evaluations = iter(range(99))

    def interrupted(task):
        if next(evaluations) == 3:
            raise InterruptedError("The run was cut short")
        return original(task)

    original = EssayLearner.evaluate
    monkeypatch.setattr(EssayLearner, "evaluate", interrupted)
    refused(*command, match="cut short", status=1)
    refused(*command, "--set", "seed=1", match="other data or settings")
    log = mlmc(*command).stderr
    assert "Resuming after epoch 1" in log and log.count("Epoch ") == 1
    assert "cannot outvote" in log and "layers, so all of them run" in log
    assert "is in the training file" not in log
    assert "finished" in mlmc(*command).stderr

    model = EssayPipeline.open(tmp_path).model
    assert (model.config.level, {each.config.seed for each in model.members}) == ("essay", {0, 1})
    card = evaluate(essay_files / "essay-dev.dat", "--model", tmp_path)
    dev = ESSAY_MODEL.read(tmp_path)["training"]["dev"]
    assert card["component_f1_100"] == round(dev["component_f1_100"], 2)


def test_overwrite_trains_afresh_and_keeps_the_user_s_files(training_command, model_of, tmp_path):
    out = shutil.copytree(model_of("joint"), tmp_path / "model")
    (out / "notes.txt").write_text("mine")
    mlmc(*training_command(out, system="mtl", epochs=1), "--overwrite")
    assert EssayPipeline.open(out).model.config.system == "mtl"
    assert (out / "notes.txt").exists() and not (out / "linker-1.onnx").exists()


def test_training_into_a_damaged_model_names_the_way_out(training_command, tmp_path):
    out = shutil.copytree(VERSION_1, tmp_path / "model")
    (out / "linker-1.onnx").unlink()
    refused(*training_command(out), match="linker-1.onnx is missing.*pass --overwrite")


def test_vectors_for_other_words_are_refused_and_dev_in_train_is_noticed(
    training_command, essay_files, tmp_path
):
    (tmp_path / "other.txt").write_text("город 1 2\n. 3 4\n", encoding="utf-8")
    command = training_command(tmp_path / "model", glove_file=tmp_path / "other.txt")
    log = mlmc(*command, "--dev", essay_files / "paragraph-train.dat", status=2).stderr
    assert "for none of the training words" in log and "is in the training file" in log


@pytest.mark.parametrize(("others", "prefix"), [(2, ""), (3, "Warning: ")])
def test_training_says_how_many_words_have_a_vector(tmp_path, capsys, others, prefix):
    file = tmp_path / "vectors.txt"
    file.write_text("town 1 2\n")
    documents = [Document(["Town", "town", ",", *["village"] * others])]
    with logging_to_stderr():
        check_coverage(file, read_glove(file)[0], documents)
    expected = f"{prefix}{file} has a vector for 2 of the {2 + others} training words.\n"
    assert capsys.readouterr().err == expected


def test_the_first_checkpoint_format_still_loads(task_of):
    task = task_of()
    manifest = ESSAY_CHECKPOINT.read(VERSION_1 / "member-1")
    weights = load_file(VERSION_1 / "member-1" / WEIGHTS)
    load_trainable_weights(task.network, weights)
    assert manifest["format_version"] == 1 and task.evaluate()["mean_f1"] > 90


def test_the_linker_waits_for_pretraining_and_then_sees_less_and_less_gold(task_of):
    task = task_of(pretraining_epochs=2, epochs=30, decoding="closest")
    for epoch, trains_linker in [(1, False), (2, True)]:
        task.network.zero_grad()
        sum(map(task.loss, task.batches(epoch, Random(0)))).backward()
        assert (task.network.linker.cell.weight.grad is not None) == trains_linker
    early, late = (
        np.concatenate([batch.from_gold for batch in task.batches(epoch, Random(0))]).mean()
        for epoch in (2, 20)
    )
    assert early > 0.6 and late < 0.1


def test_the_auxiliary_tasks_are_trained(task_of):
    task = task_of(system="mtl")
    task.loss(task.batches(0, Random(0))[0]).backward()
    # O, and B and I of three types; then O and six kinds of relation.
    assert [head.out_features for head in task.network.auxiliary] == [7, 7]
    assert all(head.weight.grad.any() for head in task.network.auxiliary)


def test_a_premise_s_words_hang_from_its_target():
    assert token_heads(Document(["w"] * 5, GOLD)).tolist() == [2, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (
            "B-MajorClaim B-MajorClaim O B-MajorClaim I-MajorClaim",
            [[2, 2, 1], [UNKNOWN] * 3, [1, 2, 0]],
        ),
        ("B-MajorClaim O O O B-MajorClaim", [[2, UNKNOWN, UNKNOWN], [UNKNOWN] * 3]),
    ],
)
def test_predicted_components_are_taught_what_they_mostly_overlap(found, expected):
    assert table_targets(repair(labels(found)).components, GOLD).tolist() == expected


def test_static_vectors_are_distilled_from_the_encoder(task_of, tiny_bert):
    task = task_of(glove_file="", token_vectors="static", encoder=tiny_bert, static_width=6)
    assert all(each.vectors.shape == (len(each.document.words), 6) for each in task.data.train)


def test_the_encoder_is_cut_after_its_lower_layers(tmp_path):
    from transformers import RobertaConfig, RobertaModel

    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8, "vocab_size": 9}
    whole = RobertaModel(
        RobertaConfig(num_hidden_layers=3, **sizes), add_pooling_layer=False
    ).eval()
    whole.save_pretrained(tmp_path)
    ids = torch.tensor([[0, 5, 6, 2]])
    cut, again = (lower_layers(str(tmp_path), 2) for _ in range(2))
    torch.testing.assert_close(
        cut(ids, ids >= 0), whole(ids, output_hidden_states=True).hidden_states[2]
    )
    # The feature cache is keyed on the weights.
    torch.testing.assert_close(cut.state_dict(), again.state_dict())


def test_glove_files(tmp_path):
    file = tmp_path / "vectors.txt"
    file.write_text("3 2\ntown 1 -4 \n. . . 0 0\n, 2 1\n")
    tokenizer, table = read_glove(file)
    ids = torch.tensor(tokenizer.encode("Town , village").ids)
    np.testing.assert_allclose(table(ids, ids), [[1, -4], [2, 1], [1, -1]], atol=0.02)
    for line in ("city 1", "city 1 x", "city 1 nan"):
        file.write_text(f"town 1 -4\n{line}\n")
        with pytest.raises(InputError, match="line 2: expected a word and 2 numbers"):
            read_glove(file)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--system", "blc"], "Did you mean 'blcc'"),
        (["--set", "width=15"], "Use 16"),
        (["--set", "token_vectors=static"], "go together"),
        (["--set", "glove_file=missing.txt"], "There is no file missing.txt"),
        (["--system", "mtl", "--set", "decoding=closest"], "is for --system joint"),
        (["--dev", "essay-dev.dat"], "Give files of one level"),
    ],
)
def test_mistakes_are_refused(training_command, essay_files, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(essay_files)
    refused(*training_command(tmp_path / "model"), *flags, match=message)
    assert not (tmp_path / "model").exists()

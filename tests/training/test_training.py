import json
import shutil

import pytest
from safetensors.numpy import load_file

from mlmc.console import logging_to_stderr
from mlmc.errors import InputError, MlmcError
from mlmc.model.config import make_config
from mlmc.model.manifest import CHECKPOINT, RESUME_FILE
from mlmc.nn.token_vectors import TransformerVectors
from mlmc.readers.rr import read_rr
from mlmc.training import loop
from mlmc.training.data import load_training_data
from mlmc.training.learner import PairLearner
from mlmc.training.run import train
from mlmc.training.vocabulary import learn_vocabulary
from tests.corpus import quoting_review, rr_text


@pytest.fixture
def run(tiny_config, rr_files):
    def trained(out, preset="default", overwrite=False, device="cpu", **settings):
        config = tiny_config(preset, **{"epochs": 3, "batch_size": 8} | settings)
        with logging_to_stderr():
            train(config, rr_files[1:], rr_files[1:], out, device, overwrite)
        return (out / "weights.safetensors").read_bytes()

    return trained


def test_a_tiny_model_learns_the_task_and_keeps_its_best_epoch(checkpoint_of):
    training = CHECKPOINT.read(checkpoint_of("default"))["training"]
    assert training["best"]["pair_f1"] == max(epoch["pair_f1"] for epoch in training["history"])
    assert training["best"]["pair_f1"] > 70
    assert training["best"]["argument_f1"] > 90


@pytest.mark.slow
def test_the_weights_are_those_of_the_best_epoch_not_the_last(run, tmp_path, monkeypatch):
    scores, seen = iter([10.0, 30.0, 20.0]), []

    def evaluate(task):
        seen.append(task.network.table.tags[0].bias.tolist())
        return {"pair_f1": next(scores)}

    monkeypatch.setattr(PairLearner, "evaluate", evaluate)
    run(tmp_path)
    assert (
        load_file(tmp_path / "weights.safetensors")["table.tags.0.bias"].tolist()
        == seen[1]
        != seen[2]
    )


@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_weights(run, tmp_path, monkeypatch, capsys):
    unbroken = run(tmp_path / "unbroken")
    train_epoch = loop._train_epoch

    def stop_in_the_last_epoch(task, settings, epoch, *rest):
        if epoch == 2:
            raise KeyboardInterrupt
        return train_epoch(task, settings, epoch, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "_train_epoch", stop_in_the_last_epoch)
        run(tmp_path / "broken")
    with pytest.raises(InputError, match="--overwrite"):
        run(tmp_path / "broken", seed=1)

    assert run(tmp_path / "broken") == unbroken
    assert "Resuming after epoch 2" in capsys.readouterr().err
    assert not (tmp_path / "broken" / RESUME_FILE).exists()


@pytest.mark.slow
def test_a_finished_run_is_replaced_only_on_request(run, tmp_path, capsys):
    first = run(tmp_path, epochs=1)
    capsys.readouterr()
    assert run(tmp_path, epochs=1) == first
    assert "Epoch" not in capsys.readouterr().err
    with pytest.raises(InputError, match="--overwrite"):
        run(tmp_path, epochs=1, seed=1)
    assert run(tmp_path, epochs=1, seed=1, overwrite=True) != first


@pytest.mark.slow
def test_a_frozen_encoder_reads_each_sentence_once(run, tmp_path, monkeypatch):
    first = run(tmp_path / "first", "paper", epochs=1)
    monkeypatch.setattr(TransformerVectors, "_encode", lambda *_: pytest.fail("not cached"))
    assert run(tmp_path / "second", "paper", epochs=1) == first


def test_an_encoder_saved_without_a_pooler_loads_the_same_each_time(tiny_bert, tmp_path):
    from transformers import BertModel

    BertModel.from_pretrained(tiny_bert, add_pooling_layer=False).save_pretrained(tmp_path)
    first, second = (TransformerVectors.load(tmp_path).state_dict() for _ in range(2))
    assert all(first[name].equal(second[name]) for name in first)


def test_a_missing_gpu_or_encoder_is_named(run, tmp_path):
    with pytest.raises(MlmcError, match="cuda:99"):
        run(tmp_path / "a", device="cuda:99")
    with pytest.raises(InputError, match="Cannot load the encoder"):
        run(tmp_path / "b", encoder=tmp_path)


def test_a_dev_file_that_is_also_trained_on_is_split_by_submission(rr_files, tmp_path):
    copy = shutil.copy(rr_files[0], tmp_path / "all.txt")
    data = load_training_data([copy], [copy], make_config("default", {}))
    assert len(data.labelled) + len(data.dev) == len(read_rr(copy))
    assert len({review.submission for review in data.dev}) == 3
    assert not {r.submission for r in data.dev} & {r.submission for r in data.labelled}


def test_notes_and_both_rr_formats_train_together(tiny_config, rr_files, tmp_path):
    old, notes = tmp_path / "v1.txt", tmp_path / "notes.jsonl"
    old.write_text(rr_text(4, seed=3, line_break="[line_break_token]"))
    rows = [dict(zip(("review", "rebuttal"), quoting_review(n), strict=True)) for n in range(8)]
    notes.write_text("\n".join(json.dumps(row | {"id": f"r{n}"}) for n, row in enumerate(rows)))

    config = tiny_config(epochs=2, final_share=0.5)
    train(config, [old, rr_files[0], notes], [rr_files[1]], tmp_path / "out")

    counts = CHECKPOINT.read(tmp_path / "out")["training"]["reviews"]
    assert counts["labelled"] == 36
    assert 0 < counts["derived"] < 8  # the rest are the link benchmark's


def test_the_vocabulary_holds_common_words_whole_and_spells_the_rest():
    texts = ["The Kernel is sparse.", "the kernel converges", "kernelised", "sparsely theised"]
    tokenizer = learn_vocabulary(texts, 300)
    assert tokenizer.encode("The kernelised qz!").tokens == [
        "the",
        "kernel",
        "##ised",
        "q",
        "##z",
        "!",
    ]
    assert learn_vocabulary(texts[::-1], 300).get_vocab() == tokenizer.get_vocab()

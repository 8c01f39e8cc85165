"""Each expected hash is the one that release 0.1.0 computed for the same input."""

import json

from mlmc.essays.config import make_config as make_essay_config
from mlmc.essays.conll import read_corpus
from mlmc.essays.reading import open_essays
from mlmc.essays.training.identity import training_identity as essay_identity
from mlmc.model.config import make_config
from mlmc.readers.archive import open_archive
from mlmc.readers.record import ReadOptions
from mlmc.training.data import load_training_data
from mlmc.training.identity import training_identity
from tests.corpus import quoting_review, rr_text
from tests.essays.corpus import dat_text
from tests.readers import forums


def test_the_hashes_of_notes(tmp_path):
    notes = forums.write_jsonl(tmp_path / "notes.jsonl", forums.forum())
    archive = open_archive([notes], ReadOptions(keep=["rating"]))
    assert archive.text_hash == "6363854ccf310ed284402b3a6440a8a2b76658a46e5336747f54360b6ee7382c"
    assert archive.input_hash == "189573423dda6b1a2e1894ff66b48496cc10ef3f4a45869a6427fedba2456b5c"


def test_the_identity_of_a_training(tmp_path):
    train, dev, quotes = (tmp_path / name for name in ("train.txt", "dev.txt", "quotes.jsonl"))
    train.write_text(rr_text(3, seed=1))
    dev.write_text(rr_text(2, seed=2))
    review, rebuttal = quoting_review()
    row = {"review": review + " Café’s.", "rebuttal": rebuttal.replace("> ", "")}
    quotes.write_text(json.dumps(row))
    data = load_training_data([train, quotes], [dev], make_config("paper", {}))
    assert data.derived
    as_released = make_config("paper", {"break_marks": False})
    assert training_identity(as_released, data) == "633791358494194d"


def test_the_hash_of_essays(tmp_path):
    file = tmp_path / "essays.jsonl"
    file.write_text('{"id": "é", "text": "It\'s good."}\n{"id": "b", "text": 3}\n', "utf-8")
    expected = "87e15ad2087fd403dbe5b47b1a229fdc9599a878738310f506cf3412efff34bf"
    assert open_essays([file], None, None).hash == expected


def test_the_identity_of_an_essay_training(tmp_path):
    (tmp_path / "essays.dat").write_text(dat_text(2, 1, "paragraph"))
    documents = read_corpus(tmp_path / "essays.dat").documents
    assert essay_identity([make_essay_config({})], "", documents, documents) == "1ca1f7dac53cc651"


def test_a_new_decision_changes_only_the_hash_of_the_discussion(tmp_path):
    archives = []
    for name, decision in (("a", "Accept"), ("b", "Reject")):
        note = forums.note("D", "Forum00001", "Program_Chairs", 300, "Decision", decision=decision)
        notes = forums.write_jsonl(tmp_path / f"{name}.jsonl", [*forums.forum()[:-1], note])
        archives.append(open_archive([notes]))
    assert archives[0].input_hash == archives[1].input_hash
    assert archives[0].discussion_hash != archives[1].discussion_hash

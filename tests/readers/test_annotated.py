import json

import pytest

from mlmc.errors import InputError
from mlmc.readers.annotated import read_annotated
from mlmc.readers.corpora import Corpus, corpus_of
from mlmc.text.spans import Span
from tests.corpus import letter_row
from tests.readers.forums import write_jsonl

REVIEW, REBUTTAL = "Slow. Big.\nWhy so slow?", "Thanks.\nIt is faster now. It is small too."
FAST, SMALL = {"start": 8, "end": 25, "action": "done"}, {"start": 25, "end": 42}
POINTS = [
    {"start": 11, "end": 23, "kind": "question", "answers": [FAST]},
    {"start": 0, "end": 10, "kind": "soundness", "answers": [FAST, SMALL]},
]


def read(folder, **changes):
    row = {"id": "a", "review": REVIEW, "rebuttal": REBUTTAL, "points": POINTS} | changes
    return read_annotated(write_jsonl(folder / "labels.jsonl", [row]))[0]


def test_links_are_many_to_many(tmp_path):
    labelled = read(tmp_path).in_sentences(restore=True)
    assert labelled.pairs == [
        (Span(0, 1), Span(1, 1)),
        (Span(0, 1), Span(2, 2)),
        (Span(2, 2), Span(1, 1)),
    ]
    assert (labelled.kinds, labelled.actions) == (["soundness", "question"], ["done", None])


@pytest.mark.parametrize(
    ("point", "message"),
    [
        ({"end": 99}, "not a span of the review, which has 23 characters"),
        ({"start": "0"}, "not a span"),
        ({"start": 10, "end": 11}, "only white space"),
        ({"kind": "rude"}, "the kind 'rude' is not one of experiments"),
        ({"answers": None}, "'answers' must be a list"),
        ({"answers": [FAST | {"action": "ignored"}]}, "the action 'ignored'"),
        ({"answers": [FAST | {"end": 30}]}, "Answers must not overlap"),
        ({"end": 14}, "Points must not overlap"),
    ],
)
def test_a_wrong_label_is_refused_with_its_review(tmp_path, point, message):
    with pytest.raises(InputError, match=rf"labels.jsonl, review 1 \(a\): .*{message}"):
        read(tmp_path, points=[POINTS[0], POINTS[1] | point])


@pytest.mark.parametrize(
    ("key", "typed"),
    [
        *(("review", "reveiw"), ("rebuttal", "rebutal"), ("points", "point"), ("start", "Start")),
        *(("end", "ned"), ("kind", "knid"), ("answers", "answer"), ("action", "actoin")),
    ],
)
def test_a_misspelt_key_is_named(tmp_path, key, typed):
    line = json.dumps({"review": REVIEW, "rebuttal": REBUTTAL, "points": POINTS})
    (path := tmp_path / "labels.jsonl").write_text(line.replace(f'"{key}"', f'"{typed}"'))
    assert corpus_of(path) is Corpus.ANNOTATED
    with pytest.raises(InputError, match=f"review 1: the key '{typed}' .* you mean '{key}'"):
        read_annotated(path)


def test_other_keys_are_allowed_and_a_missing_one_is_named(tmp_path):
    point = {"start": 0, "end": 10, "answers": [SMALL | {"section": "Costs"}], "kinds": 2}
    assert read(tmp_path, points=[point], reviewer="R1").points[0].kind is None
    with pytest.raises(InputError, match=r"points has no 'end'\. Its keys are: 'start', 'stop'"):
        read(tmp_path, points=[{"start": 0, "stop": 10}])


def test_a_broken_line_is_named(tmp_path):
    line = json.dumps({"review": REVIEW, "points": []})
    (tmp_path / "labels.jsonl").write_text(f"{line}\n{line[:-1]}]\n{line}\n")
    with pytest.raises(InputError, match="line 2 is not valid JSON"):
        read_annotated(tmp_path / "labels.jsonl")


@pytest.mark.parametrize(
    ("row", "corpus"),
    [
        ({"review": "Why?", "rebuttal": None, "points": []}, Corpus.ANNOTATED),
        ({"review": "Why?", "rebuttal": "So.", "points": 7}, Corpus.UNLABELLED),
        (letter_row("a"), Corpus.LETTERS),
        ({"review": ["Why?"], "rebuttal": [], "requests": [0], "links": []}, Corpus.DISAPERE),
    ],
)
def test_each_kind_of_file_is_told_by_its_columns(tmp_path, row, corpus):
    (tmp_path / "file.json").write_text(json.dumps([row]))
    assert corpus_of(tmp_path / "file.json") is corpus

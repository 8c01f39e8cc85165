"""The messages that `mlmc essays batch` puts on findings that cannot be taken as they stand."""

from itertools import product

import pytest

from mlmc.essays.cautions import Caution, essay_cautions, in_circles
from mlmc.essays.labels import Document, with_roles
from mlmc.essays.pipeline import EssayPipeline
from mlmc.essays.repairs import repair
from tests.essays.corpus import RAW_ESSAY, labels
from tests.essays.running import batch, jsonl

RUSSIAN = "Школы должны учить музыке, потому что она помогает детям."
UNBROKEN = "I believe gardens help towns. " * 40


def test_each_row_of_a_doubtful_essay_says_why_and_the_summary_counts_it(tmp_path):
    texts = [RAW_ESSAY, None, " ", RUSSIAN, UNBROKEN]
    rows, log = batch(jsonl(tmp_path, texts), "--strict")
    cautions = [Caution.EMPTY, Caution.EMPTY, Caution.NOT_ENGLISH, Caution.NO_PARAGRAPHS]
    expected = enumerate([None, *(each.message for each in cautions)])
    assert {(row["row"], row["message"]) for row in rows} == set(expected)
    assert all(f"{cautions.count(each)}  {each.tally}" in log for each in cautions)


@pytest.mark.parametrize(
    ("lengths", "level", "warned"),
    [
        ([201], "paragraph", True),
        ([5, 201], "paragraph", True),
        ([200], "paragraph", False),
        ([60, 201], "paragraph", False),
        ([201], "essay", False),
    ],
)
def test_only_a_long_lone_paragraph_is_taken_for_lost_breaks(lengths, level, warned):
    documents = with_roles([Document(["word"] * length) for length in lengths])
    assert list(essay_cautions("word", documents, level)) == [Caution.NO_PARAGRAPHS] * warned


def test_premises_that_support_each_other_are_marked(tmp_path, monkeypatch):
    found = repair(labels("B-Premise:1:Support B-Premise:1:Support B-Premise:-1:Support"))
    monkeypatch.setattr(EssayPipeline, "mine", lambda self, documents: [found] * len(documents))
    rows, log = batch(jsonl(tmp_path, ["One two three\n\nFour five six"]))
    assert [row["target"] for row in rows] == [1, 2, 1, 4, 5, 4]
    assert [row["message"] for row in rows] == [None, *[Caution.CIRCLE.message] * 2] * 2
    assert f"4  {Caution.CIRCLE.tally}" in log


@pytest.mark.parametrize("count", range(5))
def test_a_component_is_in_a_circle_exactly_if_its_targets_lead_back_to_it(count):
    for targets in product([None, *range(count)], repeat=count):
        places, returned = list(range(count)), set()
        for _ in range(count):
            places = [None if place is None else targets[place] for place in places]
            returned |= {start for start, place in enumerate(places) if place == start}
        assert in_circles(targets) == returned

"""Each cue by name: the sentences or cells of one small review in which it holds."""

from math import log, log1p, sqrt

import numpy as np
import pytest

from mlmc.model.cues.combined import cues_of
from mlmc.model.cues.layout import layout_of
from mlmc.model.cues.markers import MARKS, SECTIONS
from mlmc.model.cues.names import CELL_CUES, COSINES, LAYOUT_CUES, SENTENCE_CUES, SIMILARITIES
from mlmc.text.passage import Passage
from mlmc.text.tokens import Tokens

OPENINGS = {
    "quote": "> Why.",
    "heading": "## Why.",
    "bullet": "- Why.",
    "bold": "**Why**.",
    "citation": "[2] Why.",
    "question_label": "Q2: why.",
    "answer_label": "A2: why.",
    "letter": "(b) why.",
    "quotation_mark": '"Why".',
}
ENDS = {
    "full_stop": ".",
    "question_mark": "?**",
    "colon": ":",
    "exclamation_mark": "!",
    "quotation_mark": "”",
    "bracket": ")",
    "comma": ";",
    "table_bar": "|",
    "nothing": "",
}
PASSAGE = [
    ("", "Weaknesses:"),
    ("\n", "1."),
    (" ", "**Slow."),
    (" ", 'Very** "slow.'),
    (" ", 'too slow".'),
    ("\n\n", "2. Big."),
    ("\n\n\n  ", "5. Odd."),
]
# The sentences of `PASSAGE` for which a cue is 1, or its value for each of them.
HOLDS = {
    "starts_line": {0, 1, 5, 6},
    "starts_paragraph": {0, 5, 6},
    "after_two_blank_lines": {6},
    "ends_line": {0, 4, 5, 6},
    "ends_paragraph": {4, 5, 6},
    "is_first": {0},
    "is_last": {6},
    "line_is_indented": {6},
    "starts_in_lower_case": {4},
    "is_bare_marker": {1},
    "after_bare_marker": {2},
    "is_numbered": {1, 5, 6},
    "line_is_numbered": {1, 2, 3, 4, 5, 6},
    "has_next_number": {1, 5},
    "is_under_number": {1, 2, 3, 4, 5, 6},
    "share_of_lines_numbered": [sqrt(3 / 4)] * 7,
    "is_heading": {0},
    "inside_bold": {3},
    "inside_quotation": {4},
    "has_odd_quotation_marks": {3, 4},
    "length": [log1p(len(sentence)) / 2 - 2 for _, sentence in PASSAGE],
    "sentences_in_line": [log(count) / 2 for count in (1, 4, 4, 4, 4, 1, 1)],
    "place_in_line": [log1p(place) / 2 for place in (0, 0, 1, 2, 3, 0, 0)],
    "place_in_passage": [place / 7 for place in range(7)],
    "sentences_in_passage": [log(7) / 2 - 1.5] * 7,
}


def layout_cases():
    """The name of a cue, a passage, and the cue's value for each sentence."""
    for mark in MARKS:
        pieces = [("", "Plain."), ("\n", OPENINGS[mark]), (" ", "More."), ("\n", "Last.")]
        yield f"opens_with_{mark}", pieces, [0, 1, 0, 0]
        yield f"line_opens_with_{mark}", pieces, [0, 1, 1, 0]
        yield f"previous_line_opens_with_{mark}", pieces, [0, 0, 0, 1]
        yield f"share_of_lines_with_{mark}", pieces, [sqrt(1 / 3)] * 4
    for name in ENDS:
        pieces = [("\n", f"Text{end}") for end in ENDS.values()]
        yield f"ends_with_{name}", pieces, [each == name for each in ENDS]
    for name in SECTIONS:
        pieces = [("", "Before."), ("\n", f"{name}:"), ("\n", "Under it.")]
        yield f"in_{name}", pieces, [0, 1, 1]
    for name, where in HOLDS.items():
        yield name, PASSAGE, [n in where for n in range(7)] if isinstance(where, set) else where


LAYOUT_CASES = {name: rest for name, *rest in layout_cases()}


@pytest.mark.parametrize("name", LAYOUT_CUES)
def test_a_layout_cue(name):
    pieces, expected = LAYOUT_CASES[name]
    found = layout_of(Passage.joined(pieces)).cue(name)
    np.testing.assert_allclose(found, np.array(expected, float), atol=1e-6)


# The rebuttal's sentence 0 repeats the review's 1, and its sentence 2 repeats the review's 2.
REVIEW = [("", "Questions:"), ("\n", "2. Why?"), ("\n", "1. How?"), ("\n", "7. How?")]
REBUTTAL = [("", "Q2: why."), ("\n", "Other."), ("\n", "3. How.")]
TOPICS = [0, 1, 2, 2, 1, 3, 2]
SAME_TOPIC = np.equal.outer(TOPICS[:4], TOPICS[4:])
LIKE_PREVIOUS = [0, 0, 0, 1, 0, 0, 0]
QUOTED = [0, 1, 1, 1, 1, 0, 1]
OFFSET = np.subtract.outer(np.arange(4) / 4, np.arange(3) / 3)
PLACES = {
    "same_number": [[0, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 0]],
    "ordinal_is_number": [[0, 0, 0], [0, 0, 0], [1, 1, 0], [0, 0, 1]],
    "same_section": np.ones((4, 3)),
    "same_item": [[0, 0, 0], [1, 1, 0], [1, 1, 0], [0, 0, 1]],
    "offset": OFFSET,
    "distance": abs(OFFSET),
}


@pytest.fixture(scope="module")
def cues():
    ids = np.concatenate([np.arange(12) + 12 * topic for topic in TOPICS])
    tokens = Tokens(ids, np.full(len(TOPICS), 12), 0)
    layouts = (layout_of(Passage.joined(pieces)) for pieces in (REVIEW, REBUTTAL))
    vectors = np.eye(4, dtype=np.float32)[TOPICS]
    return cues_of(*layouts, tokens, vectors, np.ones(48, np.float32), 1)


@pytest.mark.parametrize("name", CELL_CUES)
def test_a_cell_cue(cues, name):
    found = cues.cells[..., CELL_CUES.index(name)]
    if name in PLACES:
        np.testing.assert_allclose(found, PLACES[name], atol=1e-6)
    elif name in SIMILARITIES:
        np.testing.assert_array_equal(found > 1.5, SAME_TOPIC)
    else:
        cosine, _, against = name.partition("_against_")
        axis = ["column", "row"].index(against)
        table = cues.cells[..., CELL_CUES.index(cosine)] / 2
        deviation = table - table.mean(axis, keepdims=True)
        expected = deviation / (2 * table.std(axis, keepdims=True) + 0.04)
        np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("name", SENTENCE_CUES[len(LAYOUT_CUES) :])
def test_a_sentence_cue_from_both_passages(cues, name):
    expected = (
        {f"best_{similarity}": QUOTED for similarity in SIMILARITIES}
        | {f"{cosine}_with_previous": LIKE_PREVIOUS for cosine in COSINES}
        | {"matches_like_previous": LIKE_PREVIOUS, "line_is_quoted": QUOTED, "is_quoted": QUOTED}
        | {"in_rebuttal": [0, 0, 0, 0, 1, 1, 1], "has_old_labels": [0] * 7}
    )
    assert (cues.sentences[:, SENTENCE_CUES.index(name)] > 0.9).tolist() == expected[name]

from random import Random

import numpy as np
import pytest

from mlmc.model.cues import words
from mlmc.model.cues.layout import layout_of, layouts_of
from mlmc.model.cues.markers import QUESTIONS, WEAKNESSES, opening_of
from mlmc.text.passage import Passage
from mlmc.text.tokens import Tokens


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("1. The", {"number": 1}),
        ("10 times more", {}),
        ("A good point", {}),
        ("> W2: the", {"quote": True, "question_label": True, "number": 2, "section": WEAKNESSES}),
        ("**A1**. We", {"bold": True, "answer_label": True, "number": 1}),
        ("Response to Q3:", {"question_label": True, "number": 3, "section": QUESTIONS}),
        ('- "The', {"bullet": True, "quotation_mark": True}),
        ("[4] On sparsity", {"citation": True, "number": 4}),
        ("(b) Why", {"letter": True}),
    ],
)
def test_openings(start, expected):
    shown = {key: value for key, value in opening_of(start)._asdict().items() if value > 0}
    assert shown == expected


def test_numbers_and_sections_carry_down_to_the_sentences_under_them():
    layout = layout_of(
        Passage.of("Weaknesses:\n1. Slow. Very slow.\n2. Big.\n\nQuestions:\n- Why?\n- How?")
    )
    assert layout.line.tolist() == [0, 1, 1, 2, 3, 4, 5]
    assert layout.number.tolist() == [0, 1, 1, 2, 0, 0, 0]
    assert layout.ordinal.tolist() == [0, 1, 1, 2, 0, 1, 2]
    assert layout.section.tolist() == [WEAKNESSES] * 4 + [QUESTIONS] * 3


def test_windows_line_ends_give_the_same_cues():
    text = "Cons:\n- Slow.\n\n  - Big. Yes."
    unix, windows = (layout_of(Passage.of(each)) for each in (text, text.replace("\n", "\r\n")))
    np.testing.assert_equal(unix.cues, windows.cues)


@pytest.mark.parametrize("block", [3, 2_048])
def test_shared_trigrams_equal_a_count_with_sets(monkeypatch, block):
    monkeypatch.setattr(words, "_BLOCK", block)
    random = np.random.default_rng(0)
    sentences = [random.integers(0, 4, length) for length in random.integers(1, 30, 9)]
    tokens = Tokens(np.concatenate(sentences), np.array([len(each) for each in sentences]), 0)
    weights = np.array([0, 1, 1, 1], np.float32)

    trigrams = words.word_overlaps(tokens, weights, np.arange(9), rows=4)[2]

    kept = [each[each > 0].tolist() for each in sentences]
    sets = [set(zip(each, each[1:], each[2:], strict=False)) for each in kept]
    assert trigrams.shared.tolist() == [[len(a & b) for b in sets[4:]] for a in sets[:4]]


def test_a_layout_is_the_same_among_other_passages_as_alone():
    lines = [
        "Weaknesses:",
        "1. One. **Two",
        "2.",
        "- a",
        "> Q2: why?",
        "  b) so",
        "",
        '"It',
        "End.",
    ]
    random = Random(0)
    texts = ("\n".join(random.choices(lines, k=random.randint(1, 6))) for _ in range(300))
    passages = list(filter(None, map(Passage.of, texts)))
    for passage, together in zip(passages, layouts_of(passages), strict=True):
        alone = layout_of(passage)
        for field in ("cues", "line", "number", "ordinal", "section"):
            assert np.array_equal(getattr(together, field), getattr(alone, field)), passage.text

"""One-line answers in a numbered list."""

import numpy as np
import pytest

from mlmc import Extractor
from mlmc.model.numbered_answers import numbered_answers
from mlmc.model.quoted_points import Quotes
from mlmc.text.passage import Passage
from mlmc.text.spans import Span

REVIEW = "1. We need a comparison with stronger baselines.\n2. The proof assumes convexity."
POINTS = [Span(0, 0), Span(1, 1)]
NEXT = "\n2. Our loss is convex."


def found(rebuttal, likeliest=0):
    review, rebuttal = Passage.of(REVIEW), Passage.of(rebuttal)
    cells = np.zeros((2, len(rebuttal)))
    cells[likeliest] = 0.1
    answers = [Span(1, 1)]
    return list(
        numbered_answers(review, rebuttal, POINTS, answers, cells, Quotes(review, rebuttal))
    )


def test_a_numbered_line_by_the_authors_answers_the_point_of_that_number():
    assert found("1. We added two." + NEXT) == [(POINTS[0], Span(0, 0))]


@pytest.mark.parametrize(
    "rebuttal",
    [
        "1. Baselines." + NEXT,
        "1. We need a comparison with stronger baselines." + NEXT,
        "1. We thank the reviewer." + NEXT,
        "1. We should compare more.\nTable 4 has two more.",
    ],
)
def test_titles_quotes_and_thanks_are_no_answers(rebuttal):
    assert found(rebuttal) == []


def test_a_list_of_changes_is_not_paired_by_its_numbers_alone():
    assert found("1. We added two." + NEXT, likeliest=1) == []


def test_the_built_in_model_pairs_each_line_of_a_very_short_rebuttal():
    review = (
        "Weaknesses:\n1. The paper lacks a comparison with BERT baselines.\n"
        "2. The proof of Theorem 2 assumes convexity, which is unrealistic."
    )
    rebuttal = (
        "Thank you for the review.\n1. We added a comparison with BERT baselines in Table 4.\n"
        "2. Convexity in Theorem 2 is a standard assumption and holds for our loss."
    )
    findings = Extractor(backend="cpu").extract(review, rebuttal)
    assert [(each.point, each.rebuttal_first) for each in findings] == [(1, 1), (2, 2)]

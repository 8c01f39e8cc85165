"""The scores that are fitted on dev."""

from dataclasses import replace

import numpy as np
import pytest

from mlmc.model.analysis import Analysis
from mlmc.model.openness import OPEN_FEATURES, PointEvidence
from mlmc.model.pairing import FEATURES, candidates_of, with_context
from mlmc.model.quoted_points import Unanswered
from mlmc.text.labelled import Argument, LabelledReview
from mlmc.text.passage import Passage
from mlmc.text.spans import Span
from mlmc.training.calibration import fit_pairing, with_open_score

SPAN = Span(0, 0)


def result(is_answered, is_left):
    """One point and one answer, about which the network is undecided."""
    review, rebuttal = Passage.of("Why so?"), Passage.of("Because.")
    point, answer = Argument(SPAN, 0), Argument(SPAN, 0 if is_answered else 1)
    truth = LabelledReview("id", "paper", review, rebuttal, [point], [answer])
    cells, tags, left = np.full((1, 1), 0.5), np.array([[0, 1.0, 0]]), np.array([is_left])
    plain = candidates_of(cells, [SPAN], [SPAN], tags, tags)
    candidates = with_context(plain, np.ones((1, 1)), np.zeros(1), left)
    evidence = PointEvidence(np.zeros(1), np.ones(1), np.ones(1), Unanswered(left, left & False))
    found = review, rebuttal, [SPAN], [SPAN], cells, cells > 0, cells, cells
    return truth, Analysis(*found, candidates=candidates, evidence=evidence)


NATURAL = [result(True, False)] * 30 + [result(False, False)] * 10 + [result(True, True)] * 2


def weights_of_a_left_quote(edited):
    pairing = with_open_score(fit_pairing(NATURAL, "contextual", edited), NATURAL, edited)
    return (
        pairing.weights[FEATURES["contextual"].index("point_is_quoted_and_left")],
        pairing.open_weights[OPEN_FEATURES.index("quoted_with_no_answer")],
    )


def test_deleted_answers_teach_that_a_quote_with_nothing_under_it_is_open():
    for_pair, for_open = weights_of_a_left_quote([])
    assert for_pair > 0 > for_open
    for_pair, for_open = weights_of_a_left_quote([result(False, True)] * 4)
    assert for_pair < 0 < for_open


def test_the_other_points_of_an_edited_review_are_not_counted_twice():
    others = [result(True, True), result(True, False), result(False, False)]
    assert weights_of_a_left_quote(others) == weights_of_a_left_quote([])


def test_an_answered_point_is_paired_though_its_edges_are_wrong():
    truth, found = result(True, False)
    review = Passage.of("Why so? And why not otherwise? Say more about it.")
    longer = replace(truth, review=review, points=[Argument(Span(0, 2), 0)])
    natural = [(longer, replace(found, review=review))] * 30 + [result(False, False)] * 10

    pairing = fit_pairing(natural, "contextual")
    assert replace(pairing, link_weights=None).scores(found.candidates).item() < 0.1
    scores, paired = pairing.decide(found.candidates)
    assert paired.item()
    assert scores.item() == pytest.approx(0.75, abs=0.03)

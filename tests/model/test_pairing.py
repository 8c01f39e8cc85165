import numpy as np

from mlmc.model.pairing import (
    FEATURES,
    PAIR_FEATURES,
    Candidates,
    Pairing,
    candidates_of,
    span_means,
    with_context,
)
from mlmc.text.spans import Span


def candidates(cells, points, answers):
    tags = (np.full((size, 3), 1 / 3) for size in cells.shape)
    return candidates_of(cells, points, answers, *tags)


def test_the_papers_rule_takes_half_of_the_cells():
    cells = np.array([[0.9, 0.1, 0.5, 0.5], [0.6, 0.2, 0.5, 0.99]])
    scores, paired = Pairing().decide(candidates(cells, [Span(0, 1)], [Span(0, 1), Span(2, 3)]))
    assert paired.tolist() == [[True, False]]
    np.testing.assert_allclose(scores, [[0.45, 0.6225]])


def test_a_threshold_replaces_the_rule():
    found = candidates(np.array([[0.3, 0.1]]), [Span(0, 0)], [Span(0, 0), Span(1, 1)])
    assert Pairing(threshold=0.25).decide(found)[1].tolist() == [[True, False]]


def test_no_spans_give_no_candidates():
    assert Pairing().decide(candidates(np.ones((2, 2)), [Span(0, 0)], []))[1].shape == (1, 0)


def test_an_answers_second_point_must_be_surer_than_its_first():
    features = np.zeros((3, 2, len(PAIR_FEATURES)))
    features[..., 0] = [[2.2, -5], [0, 0], [1.4, -5]]  # the logits of 0.9, 0.5 and 0.8
    candidates = Candidates(np.zeros((3, 2)), np.zeros((3, 2), bool), features)
    scores, paired = Pairing(tuple(np.eye(len(PAIR_FEATURES))[0]), threshold=0.35).decide(
        candidates
    )
    np.testing.assert_allclose(scores, [[0.9, 0], [0.25, 0.5], [0.64, 0]], atol=0.01)
    assert paired.tolist() == [[True, False], [False, True], [True, False]]


def test_the_context_of_a_pair():
    mean = np.array([[0.9, 0, 0], [0, 0.2, 0], [0, 0, 0.8], [0.1, 0, 0]])
    likeness = np.eye(4)
    likeness[0, 3] = likeness[3, 0] = 0.5
    plain = Candidates(mean, mean > 0.5, np.zeros((4, 3, len(PAIR_FEATURES))))
    found = with_context(plain, likeness, np.array([0, 0, 0, 0.7]), np.arange(4) == 1)
    feature = dict(zip(FEATURES["contextual"], np.moveaxis(found.features, 2, 0), strict=True))
    assert feature["rival_answer"][0].tolist() == [0, 0.9, 0.9]
    assert feature["rival_point"][:, 0].tolist() == [0.1, 0.9, 0.9, 0.9]
    assert feature["left_over_in_order"][1].tolist() == [0, 1, 0]
    assert feature["through_twin"][3].tolist() == [0.45, 0, 0]
    assert feature["point_is_open"][3].tolist() == [0.7] * 3
    assert feature["point_is_quoted_and_left"][:, 0].tolist() == [0, 1, 0, 0]
    # A model with no weight for the last feature ignores it.
    weights = (0.5,) * (found.features.shape[2] - 1)
    assert (Pairing(weights).scores(found) == Pairing((*weights, 0)).scores(found)).all()
    # Every score is 0.5, and none is squared.
    assert (Pairing((0,) * found.features.shape[2]).scores(found) == 0.5).all()


def test_span_means_of_spans_in_any_order():
    values = np.arange(10, dtype=np.float32).reshape(5, 2)
    spans = [Span(3, 4), Span(0, 2), Span(2, 2), Span(4, 4)]
    assert span_means(values, spans).tolist() == [[7, 8], [2, 3], [4, 5], [8, 9]]
    assert span_means(values[:, 0], spans).tolist() == [7, 2, 4, 8]
    assert span_means(values, []).shape == (0, 2)


def test_only_a_points_likeliest_answer_has_the_link_score():
    features = np.zeros((1, 2, len(FEATURES["contextual"])))
    features[..., 0], features[..., 1] = 1, [0.5, 0]
    constant, own = np.eye(features.shape[2])[:2]
    pairing = Pairing(tuple(own - 2 * constant), 0.5, link_weights=tuple(own + constant))
    scores, paired = pairing.decide(Candidates(np.zeros((1, 2)), np.zeros((1, 2), bool), features))
    np.testing.assert_allclose(scores, [[0.818, 0.119]], atol=1e-3)
    assert paired.tolist() == [[True, False]]

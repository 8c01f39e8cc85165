"""Fits the score of a pair, the threshold that accepts it, and the open score, on dev."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlmc.evaluation.by_characters import is_gold_pair, unanswered
from mlmc.evaluation.measures import linked_candidates, right_candidates
from mlmc.model.analysis import Analysis
from mlmc.model.openness import OPEN_FEATURES, open_features
from mlmc.model.pairing import FEATURES, Pairing, sigmoid
from mlmc.text.annotated import AnnotatedReview, mostly_in
from mlmc.text.labelled import LabelledReview

_THRESHOLDS = np.arange(0.2, 0.61, 0.05)
_PRIOR_STRENGTH = 1.0
# Passing over a comment that a draft left is worse than flagging one whose quote shares an answer.
_EDITED_WEIGHT = 5

Results = Sequence[tuple[LabelledReview, Analysis]]


def fit_pairing(natural: Results, kind: str, edited: Results = ()) -> Pairing:
    """The score becomes the probability that both spans mostly overlap those of a gold pair.

    With `contextual`, a point's likeliest answer is scored by the probability that it answers the
    point at all, and is accepted when that is more likely than not.

    In `edited`, answers have been taken away. Real rebuttals seldom quote a comment and leave it,
    though drafts do, so such points of `edited` are learnt from too.
    """
    names = FEATURES[kind]
    rows, right, linked = [np.zeros((0, len(names)))], [np.zeros(0, bool)], [np.zeros(0, bool)]
    for truth, each, wanted in _points_to_learn_from(natural, edited):
        assert each.candidates is not None
        rows.append(each.candidates.features[wanted].reshape(-1, len(names)))
        for labels, matches in ((right, _right), (linked, linked_candidates)):
            labels.append(matches(truth, each).reshape(each.scores.shape)[wanted].ravel())
    features, is_right, is_linked = np.vstack(rows), np.hstack(right), np.hstack(linked)
    prior = names.index("mean_logit")
    pairing = Pairing(_logistic_regression(features, is_right, prior))
    if kind == "contextual":
        link_weights = _logistic_regression(features, is_right | is_linked, prior)
        return replace(pairing, threshold=0.5, link_weights=link_weights)

    # Calibrated scores give the F1 to expect at each threshold, with less noise than the labels do.
    candidates = [each.candidates for _, each in natural if each.candidates is not None]
    scores = np.concatenate([pairing.scores(each).ravel() for each in candidates])
    gold_pairs = sum(len(truth.pairs) for truth, _ in natural)
    expected = [
        scores[scores >= t].sum() / max((scores >= t).sum() + gold_pairs, 1) for t in _THRESHOLDS
    ]
    threshold = _THRESHOLDS[np.argmax(expected)]
    return replace(pairing, threshold=round(float(threshold), 2))


def with_open_score(pairing: Pairing, natural: Results, edited: Results = ()) -> Pairing:
    """The score becomes the probability that most of a point lies in unanswered gold points."""
    features, labels = [np.zeros((0, len(OPEN_FEATURES)))], [np.zeros(0)]
    for truth, each, wanted in _points_to_learn_from(natural, edited):
        if not each.rebuttal or each.evidence is None or each.candidates is None:
            continue
        scores = pairing.scores(each.candidates)
        features.append(open_features(each.evidence, each.candidates, scores)[wanted])
        labels.append(_is_open(truth, each)[wanted])
    prior = OPEN_FEATURES.index("network_logit")
    weights = _logistic_regression(np.concatenate(features), np.concatenate(labels), prior)
    return replace(pairing, open_weights=weights)


def _points_to_learn_from(
    natural: Results, edited: Results
) -> Iterator[tuple[LabelledReview, Analysis, np.ndarray]]:
    """Each review with a mask of its points. Of `edited`, those that were quoted and left open."""
    for truth, each in natural:
        yield truth, each, np.ones(len(each.points), bool)
    for truth, each in edited:
        if each.evidence is not None:
            wanted = each.evidence.unanswered.quote & _is_open(truth, each)
            yield from [(truth, each, wanted)] * _EDITED_WEIGHT


def _is_open(truth: LabelledReview, found: Analysis) -> np.ndarray:
    places = unanswered(AnnotatedReview.of(truth))
    return np.array([mostly_in(found.review.offsets(each), places) for each in found.points], bool)


def _right(gold: LabelledReview, found: Analysis) -> np.ndarray:
    """Each kind of label is matched as `mlmc evaluate` matches it."""
    if gold.kinds is None:
        return right_candidates(gold, found)
    truth = AnnotatedReview.of(gold)
    points = map(found.review.offsets, found.points)
    answers = [found.rebuttal.offsets(answer) for answer in found.answers]
    return np.array([is_gold_pair(truth, p, answer) for p in points for answer in answers], bool)


def _logistic_regression(features: np.ndarray, labels: np.ndarray, own: int) -> tuple[float, ...]:
    """Newton's method, with damped steps.

    The fit is pulled towards feature `own` alone, the network's own estimate, since a tiny dev
    set supports nothing more.
    """
    identity = np.eye(features.shape[1])
    weights = identity[own].copy()
    for _ in range(60):
        scores = sigmoid(features @ weights)
        gradient = features.T @ (scores - labels) + _PRIOR_STRENGTH * (weights - identity[own])
        curvature = (features.T * scores * (1 - scores)) @ features
        step = np.linalg.solve(curvature + _PRIOR_STRENGTH * identity, gradient)
        weights -= step / max(1, np.abs(step).max() * 2)
    return tuple(weights.round(6).tolist())

"""From paired sentences to paired spans."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlmc.text.spans import BEGIN, INSIDE, Span

# What a pair's score is computed from, in the order of the stored weights.
PAIR_FEATURES = (
    "constant",
    "mean_logit",
    "mean",
    "share_of_point",  # how much of the point's evidence this pair holds
    "share_of_answer",
    "point_edges",
    "answer_edges",
    "point_length",
    "answer_length",
)
# `pairing=contextual` also looks at the other points and answers of the review.
CONTEXT_FEATURES = (
    "rival_answer",
    "rival_point",
    "left_over_in_order",
    "through_twin",
    "point_is_open",
    "point_is_quoted_and_left",  # the first models of this kind have no weight for it
)
FEATURES = {"scored": PAIR_FEATURES, "contextual": PAIR_FEATURES + CONTEXT_FEATURES}

_SURE = 0.5  # the mean from which a pair fixes its point's place in the rebuttal


@dataclass(frozen=True, slots=True)
class Candidates:
    """Every point with every answer: P × A."""

    mean: np.ndarray  # [P, A], the mean probability of the pair's cells
    majority: np.ndarray  # [P, A], whether at least half of them are above 0.5
    features: np.ndarray  # [P, A, features]


@dataclass(frozen=True, slots=True)
class Pairing:
    """Scores candidates with a logistic model fitted on dev, or with their mean if there is none.

    With no threshold, the paper's majority rule decides.
    """

    weights: tuple[float, ...] | None = None
    threshold: float | None = None
    open_weights: tuple[float, ...] | None = None  # those of the open score, if there is one
    link_weights: tuple[float, ...] | None = None  # those that score a point's likeliest answer

    def scores(self, candidates: Candidates) -> np.ndarray:
        if self.weights is None:
            return candidates.mean
        scores = logistic(candidates.features, self.weights)
        if self.link_weights is not None:
            # Doubt about where the spans end must not make an answered point look open.
            links = logistic(candidates.features, self.link_weights)
            return np.where(is_best_of_point(links), links, scores)
        if len(self.weights) > len(PAIR_FEATURES):
            return scores
        # Without the context's features, a fixed rule makes an answer's second point less sure.
        return np.where(scores < scores.max(axis=0, initial=0), scores**2, scores)

    def decide(self, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
        scores = self.scores(candidates)
        return scores, candidates.majority if self.threshold is None else scores >= self.threshold


def candidates_of(
    cells: np.ndarray,
    points: Sequence[Span],
    answers: Sequence[Span],
    review_tags: np.ndarray,
    rebuttal_tags: np.ndarray,
) -> Candidates:
    """`cells` is [I, J]; the tags are the CRF's marginal probabilities, [I, 3] and [J, 3]."""
    shape = len(points), len(answers)
    if not points or not answers:
        features = np.zeros((*shape, len(PAIR_FEATURES)))
        return Candidates(np.zeros(shape), np.zeros(shape, bool), features)
    (top, bottom), (left, right) = _edges(points), _edges(answers)
    heights, widths = (bottom - top)[:, None], right - left
    sums = np.zeros((2, cells.shape[0] + 1, cells.shape[1] + 1))
    sums[:, 1:, 1:] = np.array([cells, cells > 0.5], float).cumsum(axis=1).cumsum(axis=2)
    strips = sums[:, bottom] - sums[:, top]
    mean, share = (strips[:, :, right] - strips[:, :, left]) / (heights * widths)
    mean = mean.clip(0, 1)
    named = {
        "constant": 1,
        "mean_logit": logit(mean),
        "mean": mean,
        "share_of_point": mean / (mean.sum(axis=1, keepdims=True) + 0.05),
        "share_of_answer": mean / (mean.sum(axis=0, keepdims=True) + 0.05),
        "point_edges": _edge_confidence(review_tags, top, bottom)[:, None],
        "answer_edges": _edge_confidence(rebuttal_tags, left, right),
        "point_length": np.log(heights),
        "answer_length": np.log(widths),
    }
    return Candidates(mean, share >= 0.5, _stacked(named, PAIR_FEATURES, shape))


def with_context(
    candidates: Candidates, likeness: np.ndarray, is_open: np.ndarray, is_left: np.ndarray
) -> Candidates:
    """`likeness` [P, P] says how far two points say the same. `is_open` [P] is the network's.

    `is_left` [P] holds for a point that is quoted with no answer before the next point's quote.
    """
    mean, named = candidates.mean, dict.fromkeys(CONTEXT_FEATURES, np.zeros(()))
    if mean.size:
        rival_answer, rival_point = _best_other(mean), _best_other(mean.T).T
        np.fill_diagonal(likeness := likeness.copy(), 0)
        named = {
            "rival_answer": rival_answer,
            "rival_point": rival_point,
            "left_over_in_order": (1 - rival_answer) * (1 - rival_point) * _in_order(mean),
            "through_twin": likeness.max(axis=1)[:, None] * mean[likeness.argmax(axis=1)],
            "point_is_open": is_open[:, None],
            "point_is_quoted_and_left": is_left[:, None],
        }
    context = _stacked(named, CONTEXT_FEATURES, mean.shape)
    return replace(candidates, features=np.concatenate([candidates.features, context], axis=2))


def span_means(values: np.ndarray, spans: Sequence[Span]) -> np.ndarray:
    """From a row for each sentence, the mean row of each span."""
    if not spans:
        return np.zeros((0, *values.shape[1:]))
    starts, stops = _edges(spans)
    # Every other sum is that of a gap between two spans. The last stop needs a row to point at.
    padded = np.concatenate([values, values[:1]], dtype=float)
    sums = np.add.reduceat(padded, np.stack([starts, stops], axis=1).ravel())[::2]
    return (sums.T / (stops - starts)).T


def logit(probability: np.ndarray) -> np.ndarray:
    return np.log((probability + 1e-3) / (1 + 1e-3 - probability))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(logits / 2)) / 2


def logistic(features: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """An older model has fewer weights than there are features, and uses the first ones."""
    return sigmoid((features[..., : len(weights)] * weights).sum(axis=-1))


def is_best_of_point(scores: np.ndarray) -> np.ndarray:
    return scores == scores.max(axis=1, keepdims=True, initial=0)


def _stacked(named: dict, names: Sequence[str], shape: tuple[int, ...]) -> np.ndarray:
    features = np.empty((*shape, len(names)))
    for place, name in enumerate(names):
        features[..., place] = named[name]
    return features


def _best_other(table: np.ndarray) -> np.ndarray:
    """For each cell, the largest of the other cells in its row."""
    ranked = np.sort(np.concatenate([table, np.zeros((len(table), 1))], axis=1))
    return np.where(table == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])


def _in_order(mean: np.ndarray) -> np.ndarray:
    """Whether an answer lies between the answers of the points before and after this one."""
    count = mean.shape[1]
    sure, best = mean.max(axis=1) >= _SURE, mean.argmax(axis=1)
    before, after = np.full(len(mean), -1), np.full(len(mean), count)
    for point in np.flatnonzero(sure):
        before[point + 1 :] = best[point]
    for point in np.flatnonzero(sure)[::-1]:
        after[:point] = best[point]
    return (before[:, None] < np.arange(count)) & (np.arange(count) < after[:, None])


def _edges(spans: Sequence[Span]) -> tuple[np.ndarray, np.ndarray]:
    first, last = np.array([*zip(*spans, strict=True)])
    return first, last + 1


def _edge_confidence(tags: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """How sure the CRF is that each span starts here, runs on unbroken and stops there."""
    inside = np.append(tags[:, INSIDE], 0)
    breaks = np.concatenate([[0], np.cumsum(tags[:, BEGIN])])
    return tags[start, BEGIN] * (1 - inside[stop]) * np.exp(breaks[start + 1] - breaks[stop])

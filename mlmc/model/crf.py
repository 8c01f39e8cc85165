"""A linear-chain CRF on the host, for any set of tags. Padded batches decode together."""

from dataclasses import dataclass

import numpy as np

# The score of an impossible transition: never chosen, and still finite in fp16.
FORBIDDEN = -1e4


@dataclass(frozen=True, slots=True)
class Transitions:
    start: np.ndarray  # [T]
    between: np.ndarray  # [T, T], from row to column
    end: np.ndarray  # [T]


def viterbi(emissions: np.ndarray, lengths: np.ndarray, transitions: Transitions) -> np.ndarray:
    """The best tags [B, N] for `emissions` [B, N, T]. Past a row's length they mean nothing."""
    batch, steps, tag_count = emissions.shape
    alive = np.arange(steps)[:, None, None] < lengths[:, None]
    best_previous = np.empty((steps, batch, tag_count), np.intp)
    score = transitions.start + emissions[:, 0].astype(np.float64)
    stay = np.arange(tag_count)
    for step in range(1, steps):
        candidates = score[:, :, None] + transitions.between
        best_previous[step] = np.where(alive[step], candidates.argmax(axis=1), stay)
        score = np.where(alive[step], candidates.max(axis=1) + emissions[:, step], score)
    tags = np.empty((batch, steps), np.intp)
    tags[:, -1] = (score + transitions.end).argmax(axis=1)
    rows = np.arange(batch)
    for step in range(steps - 1, 0, -1):
        tags[:, step - 1] = best_previous[step, rows, tags[:, step]]
    return tags


def marginals(emissions: np.ndarray, lengths: np.ndarray, transitions: Transitions) -> np.ndarray:
    """The probability [B, N, T] of each tag at each place, by the forward-backward algorithm."""
    # NumPy is slow over a short last axis, so the batch goes last: [N, T, B].
    scores = np.ascontiguousarray(emissions.transpose(1, 2, 0))
    # The floor leaves a path open however sure the emissions are of an impossible one.
    weights = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -200), dtype=float)
    start, between, end = (
        np.exp(each, dtype=float)[..., None]
        for each in (transitions.start, transitions.between, transitions.end)
    )
    forward, backward = np.empty_like(weights), np.empty_like(weights)
    forward[0] = _normalised(start * weights[0])
    for step in range(1, len(weights)):
        arriving = (forward[step - 1][:, None] * between).sum(axis=0)
        forward[step] = _normalised(arriving * weights[step])
    backward[-1] = end
    for step in range(len(weights) - 2, -1, -1):
        leaving = (between * (backward[step + 1] * weights[step + 1])).sum(axis=1)
        backward[step] = np.where(step + 1 < lengths, _normalised(leaving), end)
    return _normalised(forward * backward).transpose(2, 0, 1)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(axis=-2, keepdims=True)

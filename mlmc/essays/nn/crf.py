"""A CRF whose likelihood is cheap for long texts.

pytorch-crf records several autograd nodes for each word, which on whole essays costs more than the
rest of the network. Here the forward-backward algorithm gives the gradients directly.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchcrf import CRF


class LongCRF(CRF):
    def __init__(self, label_count: int) -> None:
        super().__init__(label_count, batch_first=True)

    def loss(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood of `tags` [B, N], summed over the batch."""
        start, between, end = self.start_transitions, self.transitions, self.end_transitions
        lengths = mask.sum(dim=1)
        gold = (
            start[tags[:, 0]].sum()
            + emissions.gather(2, tags[..., None])[mask].sum()
            + between[tags[:, :-1], tags[:, 1:]][mask[:, 1:]].sum()
            + end[tags.gather(1, lengths[:, None] - 1)].sum()
        )
        return _LogPartition.apply(lengths, emissions, start, between, end) - gold


class _LogPartition(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, lengths: Tensor, *scores: Tensor) -> Tensor:
        arrays = (each.detach().cpu().numpy().astype(np.float64) for each in scores)
        value, counts = _expected_counts(lengths.cpu().numpy(), *arrays)
        context.save_for_backward(*map(scores[0].new_tensor, counts))
        return scores[0].new_tensor(value)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *(gradients[0] * counts for counts in context.saved_tensors)


def _expected_counts(
    lengths: np.ndarray,
    emissions: np.ndarray,
    start: np.ndarray,
    between: np.ndarray,
    end: np.ndarray,
) -> tuple[float, tuple[np.ndarray, ...]]:
    """The summed log partition, and its gradients: how often a path is expected to use a score."""
    rows, last = np.arange(len(lengths)), lengths - 1
    scores = emissions.transpose(1, 0, 2).copy()  # [N, B, T]
    scores[0] += start
    scores[last, rows] += end
    real = np.arange(len(scores))[:, None, None] < lengths[:, None]
    peaks = scores.max(axis=2, keepdims=True)
    weights, between = np.exp(scores - peaks), np.exp(between)

    # Each step is scaled to sum to 1, so that a long text does not underflow.
    forward, scales = weights.copy(), np.empty_like(peaks)
    for step, current in enumerate(forward):
        if step:
            current *= forward[step - 1] @ between
        scales[step] = current.sum(axis=1, keepdims=True)
        current /= scales[step]

    weights /= scales
    backward = np.zeros_like(weights)
    backward[last, rows] = 1
    for step in range(len(scores) - 1, 0, -1):
        backward[step - 1] += (weights[step] * backward[step]) @ between.T

    tags = forward * backward
    pairs = between * np.tensordot(forward[:-1], (weights * backward)[1:], ([0, 1], [0, 1]))
    counts = tags.transpose(1, 0, 2), tags[0].sum(axis=0), pairs, tags[last, rows].sum(axis=0)
    return float((np.log(scales) + peaks)[real].sum()), counts

"""The 2D-GRU's recurrence in torch, with a backward pass of its own.

Autograd would add a whole gradient of the weights at every anti-diagonal, and run some thirty small
operations there. Here a backward step is four operations, and the weights get one matrix product.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True, slots=True)
class Diagonals:
    """The C real cells of a padded batch, ordered by anti-diagonal."""

    sizes: list[int]
    cells: Tensor  # [2, C]: each cell's index in the flattened table, for both directions
    # [2C]: each cell's upper and left neighbour. The cells count from 1, and 0 is the boundary.
    neighbours: Tensor

    @classmethod
    def of(cls, rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> "Diagonals":
        heights, widths = rows.cpu().numpy(), columns.cpu().numpy()
        real = (np.arange(shape[0])[:, None] < heights[:, None, None]) & (
            np.arange(shape[1]) < widths[:, None, None]
        )
        batch, i, j = np.nonzero(real)
        order = np.argsort(i + j, kind="stable")
        batch, i, j = batch[order], i[order], j[order]
        # One extra row and column, which index -1 finds, stand for the zero boundary.
        place = np.zeros((len(heights), shape[0] + 1, shape[1] + 1), np.int64)
        place[batch, i, j] = np.arange(1, len(i) + 1)
        neighbours = np.stack([place[batch, i - 1, j], place[batch, i, j - 1]], axis=1)
        cells = np.ravel_multi_index(
            ([batch, batch], [i, heights[batch] - 1 - i], [j, widths[batch] - 1 - j]), real.shape
        )
        return cls(
            np.bincount(i + j).tolist(),
            torch.as_tensor(cells, device=rows.device),
            torch.as_tensor(neighbours.ravel(), device=rows.device),
        )

    def steps(self, *tensors: Tensor) -> list[tuple[Tensor, ...]]:
        """For each diagonal, its cells' neighbours and its part of each tensor [2, C, ...]."""
        neighbours = self.neighbours.split([2 * size for size in self.sizes])
        parts = (tensor.split(self.sizes, dim=1) for tensor in tensors)
        return list(zip(neighbours, *parts, strict=True))


class Sweep(torch.autograd.Function):
    """From the cells' projected inputs [2, C, 4H] to their states [2, C, H].

    `weight` [2, 2H, 4H] and `bias` [2, 1, 4H] project the neighbours. The gates are r, z, λ and n.
    """

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor, diagonals: Diagonals
    ) -> Tensor:
        hidden = weight.shape[1] // 2
        states = inputs.new_zeros(2, 1 + inputs.shape[1], hidden)
        own_n = inputs[..., 3 * hidden :]
        # The neighbours' part of n is kept apart from the cell's own, since r scales it alone.
        known = inputs + bias
        known[..., 3 * hidden :] = bias[..., 3 * hidden :]
        activations, candidates = [], []
        for neighbours, known_part, x_n, state in diagonals.steps(known, own_n, states[:, 1:]):
            around = states.index_select(1, neighbours).view(2, -1, 2 * hidden)
            activation = torch.baddbmm(known_part, around, weight)
            activation[..., : 3 * hidden].sigmoid_()
            reset, update, blend, s_n = activation.chunk(4, dim=2)
            up, left = around.chunk(2, dim=2)
            candidate = torch.addcmul(x_n, reset, s_n).tanh_()
            torch.lerp(candidate, torch.lerp(left, up, blend), update, out=state)
            activations.append(activation)
            candidates.append(candidate)
        if any(ctx.needs_input_grad):
            ctx.diagonals = diagonals
            ctx.save_for_backward(
                states, weight, torch.cat(activations, dim=1), torch.cat(candidates, dim=1)
            )
        return states[:, 1:]

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        states, weight, activations, candidate = ctx.saved_tensors
        diagonals, hidden = ctx.diagonals, states.shape[2]
        around = states.index_select(1, diagonals.neighbours).view(2, -1, 2 * hidden)
        up, left = around.chunk(2, dim=2)
        reset, update, blend, s_n = activations.chunk(4, dim=2)

        # How a cell's state changes with the sum inside n, with each of the four projections of
        # its neighbours, and with the two neighbours themselves.
        by_n = (1 - update) * (1 - candidate * candidate)
        by_s_n, by_up = by_n * reset, update * blend
        slopes = torch.stack(
            [
                by_s_n * s_n * (1 - reset),
                (states[:, 1:] - candidate) * (1 - update),
                (up - left) * by_up * (1 - blend),
                by_s_n,
            ],
            dim=2,
        )
        direct = torch.stack([by_up, update - by_up], dim=2)

        of_states = torch.nn.functional.pad(gradients[0], (0, 0, 1, 0))
        transposed = weight.transpose(1, 2).contiguous()
        steps = diagonals.steps(of_states[:, 1:, None], slopes, direct)
        for neighbours, of_state, slope, direct_part in reversed(steps):
            through_gates = slope.mul_(of_state).flatten(2)
            of_around = (direct_part * of_state).flatten(2).baddbmm_(through_gates, transposed)
            of_states.index_add_(1, neighbours, of_around.view(2, -1, hidden))

        # The loop has turned the slopes into the gradients of the projections.
        of_projections = slopes.flatten(2)
        of_weight = around.transpose(1, 2) @ of_projections
        of_bias = of_projections.sum(dim=1, keepdim=True)
        of_projections[..., 3 * hidden :] = by_n * of_states[:, 1:]
        return of_projections, of_weight, of_bias, None

"""The bidirectional 2D-GRU of the table encoder.

A cell with input x and neighbours s = [up; left] projects both to four gates each:

    r, z, λ = sigmoid(x_gates + s_gates)
    n = tanh(x_n + r · s_n)
    h = z · (λ · up + (1 − λ) · left) + (1 − z) · n

The cells of an anti-diagonal do not depend on each other, so they are computed together.
"""

import torch
from torch import Tensor, nn

from mlmc.nn.sweep import Diagonals, Sweep

SWEEP_DOMAIN, SWEEP_OPERATOR = "mlmc", "Sweep"


class GRU2D(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.hidden = hidden = width // 2

        def parameter(rows: int) -> nn.Parameter:
            bound = hidden**-0.5
            return nn.Parameter(torch.empty(2, rows, 4 * hidden).uniform_(-bound, bound))

        # [direction, input, gates r z λ n]
        self.input_weight, self.input_bias = parameter(width), parameter(1)
        self.state_weight, self.state_bias = parameter(2 * hidden), parameter(1)

    def forward(self, table: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        """Map a table [B, I, J, width] to a new one, which is zero in the padding."""
        if torch.onnx.is_in_onnx_export():
            return self._as_onnx(table, rows, columns)
        hidden, flat = self.hidden, table.flatten(0, 2)
        diagonals = Diagonals.of(rows, columns, (table.shape[1], table.shape[2]))
        inputs = flat.index_select(0, diagonals.cells.flatten()).view(2, -1, flat.shape[1])
        projected = torch.baddbmm(self.input_bias, inputs, self.input_weight)
        states = Sweep.apply(projected, self.state_weight, self.state_bias, diagonals)

        places = 2 * diagonals.cells + torch.arange(2, device=table.device)[:, None]
        output = table.new_zeros(2 * len(flat), hidden)
        return output.index_copy(0, places.flatten(), states.flatten(0, 1)).view_as(table)

    def _as_onnx(self, table: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
        """Emit a placeholder node, which the exporter replaces with a `Scan`.

        Tracing the Python loop would unroll it, and the graph would fit only one shape.
        """
        gates, candidate = slice(0, 3 * self.hidden), slice(3 * self.hidden, None)

        def projected(part: slice, bias: Tensor) -> Tensor:
            weight = self.input_weight[..., part].transpose(0, 1).flatten(1)
            return torch.addmm(bias[..., part].flatten(), table.flatten(0, 2), weight)

        inputs = (
            table,
            projected(gates, self.input_bias + self.state_bias),
            projected(candidate, self.input_bias),
            self.state_weight[..., gates],
            self.state_weight[..., candidate],
            self.state_bias[..., candidate],
            rows,
            columns,
        )
        return torch.onnx.ops.symbolic(
            f"{SWEEP_DOMAIN}::{SWEEP_OPERATOR}",
            inputs,
            dtype=table.dtype,
            shape=table.shape,
            version=1,
        )

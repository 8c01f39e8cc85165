"""The second network of `transition`, after Dyer et al.'s stack-LSTM parser. It scores one move.

One LSTM reads the stack from its bottom to its top, and another the moves so far. The buffer is
only ever popped, so its LSTM is the right-to-left half of the tagger's states. As those states
know each word's context, a head is not composed with its dependents.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mlmc.essays.config import EssayConfig
from mlmc.essays.moves import FOCUS, NO_WORD, SECOND, TOP, Move


class Stepper(nn.Module):
    def __init__(self, config: EssayConfig, label_count: int) -> None:
        super().__init__()
        width, lstm_width = config.width, config.table_width
        self.stack = nn.LSTM(width, lstm_width)
        self.history = nn.LSTM(lstm_width, lstm_width, batch_first=True)
        self.move = nn.Embedding(len(Move), lstm_width)
        self.label = nn.Embedding(label_count, lstm_width)
        self.hidden = nn.Linear(len(FOCUS) * width + 2 * lstm_width, width)
        self.moves = nn.Linear(width, len(Move))
        self.labels = nn.Linear(width, label_count)

    def forward(
        self, focus: Tensor, under: Tensor, earlier: Tensor, move: Tensor, label: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return logits for the next move and for its label, and the new memory of each LSTM.

        `focus` [B, 4, width] has the states of the words in focus. `under` is the stack's memory
        under its top word, and `earlier` the history's before the last `move` and its `label`.
        """
        stack = _advanced(self.stack, focus[:, TOP], under)
        history = _advanced(self.history, self._actions(move, label), earlier)
        return *self._scores(focus, _output(stack), _output(history)), stack, history

    def along(
        self, states: Tensor, focus: Tensor, moves: Tensor, labels: Tensor, depths: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logits that `forward` would give at each step of known parses, all at once.

        `focus` [B, S, 4], `moves` and `labels` [B, S] describe the steps, and `depths` [B, S] is
        the stack's height before each. Steps with an empty stack, which must shift, are left out.
        """
        started = functional.pad(moves, (1, -1), value=Move.SHIFT), functional.pad(labels, (1, -1))
        history, _ = self.history(self._actions(*started))

        # The words of all documents in one table, whose row 0 is zero and stands for no word.
        words = functional.pad(states.flatten(0, 1), (0, 0, 1, 0))
        firsts = 1 + states.shape[1] * torch.arange(len(states), device=states.device)
        rows = torch.where(focus == NO_WORD, 0, focus + firsts[:, None, None])
        chosen = depths > 0
        rows = rows[chosen]
        stack = self._stack_outputs(words, rows, depths[chosen])
        in_focus = words.index_select(0, rows.flatten()).view(*rows.shape, -1)
        return self._scores(in_focus, stack, history[chosen])

    def _stack_outputs(self, words: Tensor, rows: Tensor, depths: Tensor) -> Tensor:
        """The stack LSTM's output at each step.

        What lies under a word never changes, so each word has one memory. It depends only on the
        word below, and so all words at one depth are computed together.
        """
        depth, under = rows.new_zeros(2, len(words))
        depth[rows[:, TOP]], under[rows[:, TOP]] = depths, rows[:, SECOND]
        order, sizes = depth.argsort(stable=True), depth.bincount()
        place = order.argsort()
        place_in_level = place - (sizes.cumsum(0) - sizes)[depth]
        inputs = _input_gates(self.stack, words.index_select(0, order)).split(sizes.tolist())
        belows = place_in_level[under[order]].split(sizes.tolist())

        # Depth 0 holds row 0 and the padding.
        levels = [words.new_zeros(len(inputs[0]), 2 * self.stack.hidden_size)]
        for gates, below in zip(inputs[1:], belows[1:], strict=True):
            levels.append(_memory(self.stack, gates, levels[-1].index_select(0, below)))
        return _output(torch.cat(levels)).index_select(0, place[rows[:, TOP]])

    def _actions(self, move: Tensor, label: Tensor) -> Tensor:
        return self.move(move) + self.label(label) * (move != int(Move.SHIFT))[..., None]

    def _scores(self, focus: Tensor, stack: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.hidden(torch.cat([focus.flatten(1), stack, history], dim=1)).relu()
        return self.moves(hidden), self.labels(hidden)


def _advanced(lstm: nn.LSTM, inputs: Tensor, memory: Tensor) -> Tensor:
    """One step of `lstm`. A memory [B, 2H] is its output followed by its cell."""
    return _memory(lstm, _input_gates(lstm, inputs), memory)


def _input_gates(lstm: nn.LSTM, inputs: Tensor) -> Tensor:
    weight, _, bias, state_bias = lstm.parameters()
    return functional.linear(inputs, weight, bias + state_bias)


def _memory(lstm: nn.LSTM, input_gates: Tensor, before: Tensor) -> Tensor:
    output, cell = before.chunk(2, dim=1)
    gates = input_gates + functional.linear(output, lstm.get_parameter("weight_hh_l0"))
    write, keep, candidate, read = gates.chunk(4, dim=1)
    cell = keep.sigmoid() * cell + write.sigmoid() * candidate.tanh()
    return torch.cat([read.sigmoid() * cell.tanh(), cell], dim=1)


def _output(memory: Tensor) -> Tensor:
    return memory[:, : memory.shape[1] // 2]

"""One multi-cross encoder layer (section 4.2 of the paper)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mlmc.model.config import Config
from mlmc.nn.gru2d import GRU2D
from mlmc.nn.passages import SequenceEncoder, Sides

_HEAD_WIDTH, _CLOSING_KEY_WIDTH = 16, 32


class Grid(NamedTuple):
    """The table's sizes, mask and cues, which are the same for every layer."""

    lengths: Sides  # [B] each
    mask: Tensor  # [B, I, J], 1 for a real cell
    cues: Tensor | None  # [B, I, J, cell cues]


class Encoded(NamedTuple):
    sentences: Sides  # [B, I, S] and [B, J, S]
    table: Tensor  # [B, I, J, T]
    attention: Tensor  # [layers, B, I, J], the sum of the review's and the rebuttal's attention


class TableInput(nn.Module):
    """Linear([review sentence; rebuttal sentence]), with the cell's cues and learnt matches."""

    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        self.heads = config.match_heads
        self.review = nn.Linear(width, config.table_width)
        self.rebuttal = nn.Linear(width, config.table_width, bias=False)
        self.keys = nn.Linear(width, self.heads * _HEAD_WIDTH) if self.heads else None
        cell_width = self.heads + len(config.cues.cells) * config.cell_cues
        self.cell = nn.Linear(cell_width, config.table_width, bias=False) if cell_width else None

    def forward(self, sentences: Sides, cues: Tensor | None) -> Tensor:
        review, rebuttal = self.review(sentences.review), self.rebuttal(sentences.rebuttal)
        table = review[:, :, None] + rebuttal[:, None]
        cell = [] if cues is None else [cues]
        if self.keys is not None:
            keys = sentences.map(self.keys).map(lambda x: x.unflatten(2, (self.heads, _HEAD_WIDTH)))
            matches = keys.review.transpose(1, 2) @ keys.rebuttal.permute(0, 2, 3, 1)
            cell.append(matches.permute(0, 2, 3, 1) / _HEAD_WIDTH**0.5)
        return table if self.cell is None else table + self.cell(torch.cat(cell, dim=3))


class MultiCrossLayer(nn.Module):
    def __init__(self, config: Config, input_width: int) -> None:
        super().__init__()
        width, table_width = config.sentence_width, config.table_width
        self.cross_update = config.cross_update
        self.sequence = SequenceEncoder(config, input_width)
        self.table_input = TableInput(config, width)
        self.table_norm = nn.LayerNorm(table_width)
        self.gru = GRU2D(table_width)
        self.attention = nn.Linear(table_width, 2, bias=False)  # v_α and v_β
        self.maxima = None
        if config.table_maximum:
            self.maxima = nn.ModuleList(nn.Linear(table_width, width) for _ in range(2))
        self.sentence_norm = nn.LayerNorm(width)
        self.dropout = nn.Dropout(config.dropout)
        self.table_dropout = nn.Dropout(config.table_dropout)

    def forward(self, sentences: Sides, table: Tensor | None, grid: Grid) -> Encoded:
        sentences = self.sequence(sentences, grid.lengths)

        update = self.table_dropout(self.table_input(sentences, grid.cues))
        table = self.gru(
            self.table_norm(update if table is None else table + update), *grid.lengths
        )

        # tanh bounds the scores, so this softmax needs no maximum subtracted and no -inf.
        alpha, beta = (self.attention(table).tanh().exp() * grid.mask[..., None]).unbind(3)
        a = alpha / alpha.sum(dim=2, keepdim=True).clamp(min=0.1)
        b = beta / beta.sum(dim=1, keepdim=True).clamp(min=0.1)
        if self.cross_update:
            context = Sides(a @ sentences.rebuttal, b.transpose(1, 2) @ sentences.review)
        else:
            context = sentences.map(torch.zeros_like)

        if self.maxima is not None:
            # Padding is zero, so a maximum that is at least zero does not depend on it.
            context = Sides(
                context.review + self.maxima[0](table.max(dim=2).values.relu()),
                context.rebuttal + self.maxima[1](table.max(dim=1).values.relu()),
            )
        sentences = sentences.map(
            lambda own, new: self.sentence_norm(own + self.dropout(new)), context
        )
        return Encoded(sentences, table, (a + b)[None])


class MultiCrossEncoder(nn.Module):
    def __init__(self, config: Config, input_width: int) -> None:
        super().__init__()
        widths = [input_width] + [config.sentence_width] * (config.layers - 1)
        self.layers = nn.ModuleList(MultiCrossLayer(config, width) for width in widths)

    def forward(self, sentences: Sides, grid: Grid) -> Encoded:
        encoded = [self.layers[0](sentences, None, grid)]
        for layer in self.layers[1:]:
            encoded.append(layer(encoded[-1].sentences, encoded[-1].table, grid))
        return encoded[-1]._replace(attention=torch.cat([each.attention for each in encoded]))


class ClosingLSTM(nn.Module):
    """One more biLSTM after the last layer. It is not in the paper.

    It passes what each sentence learnt from the table on to its neighbours, as a further layer
    would, but needs no further table.
    """

    def __init__(self, config: Config) -> None:
        super().__init__()
        width = config.sentence_width
        self.sequence = SequenceEncoder(config, width)
        self.norm = nn.LayerNorm(width)
        self.keys = nn.ModuleList(nn.Linear(width, _CLOSING_KEY_WIDTH) for _ in range(2))

    def forward(self, sentences: Sides, lengths: Sides) -> tuple[Sides, Tensor]:
        """The new states, and a term [B, I, J] to add to the cells' logits."""
        sentences = self.sequence(sentences, lengths).map(self.norm)
        review, rebuttal = self.keys[0](sentences.review), self.keys[1](sentences.rebuttal)
        return sentences, review @ rebuttal.transpose(1, 2) / _CLOSING_KEY_WIDTH

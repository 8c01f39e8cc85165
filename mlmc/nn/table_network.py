"""The network's second stage, from sentence embeddings to scores (sections 4.2 and 4.3)."""

from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, nn

from mlmc.model.config import Config
from mlmc.nn.layer import ClosingLSTM, Encoded, Grid
from mlmc.nn.lstm import mask_of
from mlmc.nn.passages import Sides
from mlmc.nn.predictors import PairHead, PointHeads
from mlmc.text.spans import TAG_COUNT

SentenceCues = tuple[Tensor | None, Tensor | None]  # the review's and the rebuttal's, if used


class Scores(NamedTuple):
    emissions: Sides  # [B, I, 3] and [B, J, 3]
    cell_logits: Tensor  # [B, I, J]
    attention: Tensor  # [layers, B, I, J]
    mask: Tensor  # [B, I, J]
    heads: tuple[Tensor, ...]  # the outputs of `PointHeads`, if the network has them


class SentenceInput(nn.Module):
    """The embedder's state, with the sentence's cues added through a small MLP."""

    def __init__(self, config: Config, state_width: int) -> None:
        super().__init__()
        self.width = config.sentence_width if config.residual_lstm else state_width
        same = self.width == state_width
        self.project = nn.Identity() if same else nn.Linear(state_width, self.width)
        self.drop_sentences = nn.Dropout1d(config.input_dropout)
        self.drop_cues = nn.Dropout(config.input_dropout)
        self.cues = None
        if config.sentence_cues:
            hidden = config.sentence_width
            self.cues = nn.Sequential(
                nn.Linear(len(config.cues.sentences), hidden),
                nn.ReLU(),
                nn.Linear(hidden, self.width),
            )

    def forward(self, states: Sides, cues: SentenceCues) -> Sides:
        review_cues, rebuttal_cues = cues
        return Sides(
            self._side(states.review, review_cues), self._side(states.rebuttal, rebuttal_cues)
        )

    def _side(self, states: Tensor, cues: Tensor | None) -> Tensor:
        states = self.project(self.drop_sentences(states) if self.training else states)
        return states if self.cues is None else states + self.cues(self.drop_cues(cues))


class TableNetwork(nn.Module):
    """Everything after the sentence embedder. The arguments of `score` are the graph's inputs."""

    def __init__(self, config: Config, inputs: Sequence[SentenceInput], encoder: nn.Module) -> None:
        super().__init__()
        self.inputs = nn.ModuleList(inputs)  # only the pipeline baseline has more than one
        self.encoder = encoder
        # The baselines have no table from which a closing biLSTM could pass anything on.
        closes = config.closing_lstm and config.system == "mlmc"
        self.closing = ClosingLSTM(config) if closes else None
        self.tags = nn.ModuleList(
            nn.Linear(config.sentence_width, TAG_COUNT) for _ in range(1 if config.share_crf else 2)
        )
        self.pairs = PairHead(config)
        self.heads = PointHeads(config) if config.point_heads else None

    def score(
        self,
        review_states: Tensor,
        rebuttal_states: Tensor,
        review_lengths: Tensor,
        rebuttal_lengths: Tensor,
        review_cues: Tensor | None = None,
        rebuttal_cues: Tensor | None = None,
        cell_cues: Tensor | None = None,
    ) -> Scores:
        rows = mask_of(review_lengths, review_states.shape[1]).float()
        columns = mask_of(rebuttal_lengths, rebuttal_states.shape[1]).float()
        mask = rows[:, :, None] * columns[:, None]
        grid = Grid(Sides(review_lengths, rebuttal_lengths), mask, cell_cues)

        # Section 4.2: the encoder updates the two sequences and the table between them.
        states, cues = Sides(review_states, rebuttal_states), (review_cues, rebuttal_cues)
        sentences, table, attention = self.encode(states, cues, grid)

        # Section 4.3: the sequences give the tags, and the table gives the pairs.
        logits = self.pairs(table, mask)
        if self.closing is not None:
            sentences, matches = self.closing(sentences, grid.lengths)
            logits = logits + matches
        emissions = Sides(self.tags[0](sentences.review), self.tags[-1](sentences.rebuttal))
        heads = () if self.heads is None else self.heads(*sentences)
        return Scores(emissions, logits, attention, mask, heads)

    def encode(self, states: Sides, cues: SentenceCues, grid: Grid) -> Encoded:
        return self.encoder(self.inputs[0](states, cues), grid)

    def forward(self, **inputs: Tensor) -> tuple[Tensor, ...]:
        """The graph's outputs, in the order of `graph_outputs`, and zero in the padding."""
        emissions, logits, attention, mask, heads = self.score(**inputs)
        rows, columns = mask[:, :, :1], mask[:, 0, :, None]
        return (
            emissions.review * rows,
            emissions.rebuttal * columns,
            logits.sigmoid() * mask,
            attention.sum(dim=0),
            *(head * real for head, real in zip(heads, (rows, rows, columns), strict=False)),
        )

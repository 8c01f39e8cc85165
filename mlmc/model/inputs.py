"""The front end: from passages to the padded arrays that the two graphs take."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mlmc.model.config import Config
from mlmc.model.cues.combined import Cues, cues_of
from mlmc.model.cues.layout import Layout, layout_of, layouts_of
from mlmc.model.host import HostModel
from mlmc.text.limits import MAX_CELLS, LimitError
from mlmc.text.passage import Passage
from mlmc.text.spans import Span
from mlmc.text.tokens import Tokens

Arrays = dict[str, np.ndarray]


# The network needs a sentence on each side; a blank one stands for an empty passage.
_BLANK = Passage("", [(0, 0)])


class Encoded(NamedTuple):
    """The encoder's outputs, with a row for each sentence."""

    states: np.ndarray
    mean_vectors: np.ndarray


class Side:
    """A review or a rebuttal, with all that follows from it alone."""

    def __init__(self, passage: Passage, host: HostModel) -> None:
        self.passage, self._host = passage, host
        self.encoded: Encoded | None = None  # set by whoever runs the encoder
        self._layout: Layout | None = None

    @property
    def size(self) -> int:
        """The sentences that the network sees."""
        return len(self.passage or _BLANK)

    @cached_property
    def tokens(self) -> Tokens:
        passage = self.passage or _BLANK
        marked = self._host.config.break_marks
        return self._host.tokenizer(passage.marked_sentences if marked else passage.sentences)

    @property
    def layout(self) -> Layout:
        self._layout = self._layout or layout_of(self.passage or _BLANK)
        return self._layout

    @staticmethod
    def lay_out(sides: Iterable["Side"]) -> None:
        """Compute the layouts of many sides at once, which is quicker than one by one."""
        if new := [side for side in sides if side._host.config.uses_cues and not side._layout]:
            layouts = layouts_of([side.passage or _BLANK for side in new])
            for side, layout in zip(new, layouts, strict=True):
                side._layout = layout


@dataclass(frozen=True, slots=True)
class Tokenized:
    """A review and its rebuttal, with the tokens of their I + J sentences."""

    sides: tuple[Side, Side]
    tokens: Tokens
    points: Sequence[Span] | None = None  # if they are known

    @classmethod
    def of(cls, review: Passage, rebuttal: Passage, host: HostModel) -> "Tokenized":
        return cls.of_sides(Side(review, host), Side(rebuttal, host))

    @classmethod
    def of_sides(
        cls, review: Side, rebuttal: Side, points: Sequence[Span] | None = None
    ) -> "Tokenized":
        rows, columns = len(review.passage), len(rebuttal.passage)
        if rows * columns > MAX_CELLS:
            raise LimitError(
                f"The review's {rows:,} sentences and the rebuttal's {columns:,} make "
                f"a table of {rows * columns:,} cells; the limit is {MAX_CELLS:,}."
            )
        return cls((review, rebuttal), Tokens.joined([review.tokens, rebuttal.tokens]), points)

    @property
    def review(self) -> Passage:
        return self.sides[0].passage

    @property
    def rebuttal(self) -> Passage:
        return self.sides[1].passage

    @property
    def shape(self) -> tuple[int, int]:
        return self.sides[0].size, self.sides[1].size

    def cues(self, mean_vectors: np.ndarray, host: HostModel) -> Cues | None:
        if not host.config.uses_cues:
            return None
        layouts = self.sides[0].layout, self.sides[1].layout
        return cues_of(*layouts, self.tokens, mean_vectors, host.token_weights, host.config.cue_set)


class SentencePool:
    """The sentences of many reviews, to be batched by length and not by review."""

    def __init__(self, tokens: Sequence[Tokens]) -> None:
        self.ids = np.concatenate([each.ids for each in tokens])
        self.lengths = np.concatenate([each.lengths for each in tokens])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.review_ends = np.cumsum([len(each.lengths) for each in tokens])

    def first_copies(self) -> np.ndarray:
        """For each sentence, the first one with the same tokens. Authors quote the review."""
        data, size, seen = self.ids.tobytes(), self.ids.itemsize, dict[bytes, int]()
        edges = pairwise([*(self.starts * size).tolist(), len(data)])
        return np.array([seen.setdefault(data[a:b], n) for n, (a, b) in enumerate(edges)])

    def positions(self, sentences: np.ndarray, width: int) -> np.ndarray:
        """[N, width] places in `ids`. Padding repeats a sentence's last token."""
        last = self.lengths[sentences, None] - 1
        return self.starts[sentences, None] + np.minimum(np.arange(width), last)

    def encoder_inputs(self, sentences: np.ndarray, width: int) -> Arrays:
        token_ids = self.ids[self.positions(sentences, width)]
        return {"token_ids": token_ids, "lengths": self.lengths[sentences]}

    def by_review(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, self.review_ends[:-1])


def padded(arrays: Sequence[np.ndarray], size: int) -> np.ndarray:
    if len(arrays) == 1 and len(arrays[0]) == size:
        return np.ascontiguousarray(arrays[0][None])
    batch = np.zeros((len(arrays), size, *arrays[0].shape[1:]), arrays[0].dtype)
    for row, array in zip(batch, arrays, strict=True):
        row[: len(array)] = array
    return batch


def padded_sides(
    name: str, arrays: Sequence[np.ndarray], heights: Sequence[int], shape: tuple[int, int]
) -> Arrays:
    """Split each review's [I + J, ...] at its I, and pad both sides to `shape`."""
    pairs = list(zip(arrays, heights, strict=True))
    return {
        f"review_{name}": padded([array[:rows] for array, rows in pairs], shape[0]),
        f"rebuttal_{name}": padded([array[rows:] for array, rows in pairs], shape[1]),
    }


def table_inputs(
    config: Config,
    shapes: Sequence[tuple[int, int]],
    cues: Sequence[Cues | None],
    shape: tuple[int, int],
) -> Arrays:
    """The table graph's inputs apart from the sentence states, for reviews padded to `shape`."""
    heights, widths = np.array(shapes, np.int32).T.copy()
    inputs = {"review_lengths": heights, "rebuttal_lengths": widths}
    known = [each for each in cues if each is not None]
    if config.sentence_cues:
        inputs |= padded_sides("cues", [each.sentences for each in known], heights.tolist(), shape)
    if config.cell_cues:
        inputs["cell_cues"] = np.zeros((len(known), *shape, len(config.cues.cells)), np.float32)
        for table, each, (rows, columns) in zip(inputs["cell_cues"], known, shapes, strict=True):
            table[:rows, :columns] = each.cells
    return inputs

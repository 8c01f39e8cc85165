"""Batches by cost: by tokens for the encoder, and by padded, skewed cells for the table.

A sentence's or a table's padded size follows from its own size alone, never from its neighbours'.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

Shape = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Budget:
    tokens: int
    cells: int
    steps_per_doubling: int  # of the padded sizes: fewer make fuller batches, with more padding
    smallest_step: int = 8


def rounded_up(size: int, budget: Budget) -> int:
    below = 1 << ((size - 1) | 1).bit_length() - 1
    step = max(budget.smallest_step, below // budget.steps_per_doubling)
    return -(-size // step) * step


def skewed_cells(shape: Shape) -> int:
    """The 2D-GRU takes I + J - 1 steps, each as wide as the shorter side."""
    return (sum(shape) - 1) * min(shape)


def sentence_batches(
    lengths: np.ndarray, max_tokens: int, budget: Budget
) -> Iterator[tuple[np.ndarray, int]]:
    """The sentences of each batch, and the width that they are padded to."""
    sizes = range(int(lengths.max()) + 1)
    widths = np.array([min(rounded_up(n, budget), max_tokens) for n in sizes])
    for width in np.flatnonzero(np.bincount(widths[lengths])).tolist():
        members = np.flatnonzero(widths[lengths] == width)
        count = max(1, budget.tokens // width)
        for start in range(0, len(members), count):
            yield members[start : start + count], width


def table_batches(shapes: Sequence[Shape], budget: Budget) -> Iterator[tuple[list[int], Shape]]:
    """The reviews of each batch, and the shape that they are padded to."""
    for shape, members in by_padded_shape(shapes, budget).items():
        count = tables_a_batch(shape, budget)
        for start in range(0, len(members), count):
            yield members[start : start + count], shape


def by_padded_shape(shapes: Sequence[Shape], budget: Budget) -> dict[Shape, list[int]]:
    buckets: dict[Shape, list[int]] = defaultdict(list)
    for index, shape in enumerate(shapes):
        buckets[padded_shape(shape, budget)].append(index)
    return buckets


def tables_a_batch(shape: Shape, budget: Budget) -> int:
    return max(1, budget.cells // skewed_cells(shape))


def padded_shape(shape: Shape, budget: Budget) -> Shape:
    rows, columns = (rounded_up(size, budget) for size in shape)
    # A table that fills a batch by itself has no neighbours to match.
    return shape if 2 * skewed_cells((rows, columns)) > budget.cells else (rows, columns)

"""Arithmetic on the vectors of sentences, and of the lines, items and blocks that they form."""

import numpy as np

# Up to this many groups, a matrix product sums them sooner than `reduceat` does.
_FEW_GROUPS = 128


def group_sums(vectors: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The sum of each group's vectors. `group` counts up from 0."""
    groups = np.arange(group[-1] + 1)
    if len(groups) <= _FEW_GROUPS:
        return (groups[:, None] == group).astype(vectors.dtype) @ vectors
    return np.add.reduceat(vectors, group.searchsorted(groups))


def unit(vectors: np.ndarray) -> np.ndarray:
    # The floor keeps rounding noise from becoming a direction when all sentences are alike.
    return vectors * ((np.vecdot(vectors, vectors) + np.float32(1e-4)) ** -0.5)[:, None]


def spread(tables: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Give each cell the value of its row's and its column's groups."""
    return tables.take(columns, axis=-1).take(rows, axis=-2)

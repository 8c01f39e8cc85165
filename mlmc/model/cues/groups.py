"""Between sentences and the groups that they form: lines, items and blocks."""

import numpy as np

# Up to this many groups, a matrix product sums them sooner than `reduceat` does.
_FEW_GROUPS = 128


def group_sums(vectors: np.ndarray, group: np.ndarray) -> np.ndarray:
    """The sum of each group's vectors. `group` counts up from 0."""
    groups = np.arange(group[-1] + 1)
    if len(groups) <= _FEW_GROUPS:
        return (groups[:, None] == group).astype(vectors.dtype) @ vectors
    return np.add.reduceat(vectors, group.searchsorted(groups))


def spread(tables: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Give each cell the value of its row's and its column's groups."""
    return tables.take(columns, axis=-1).take(rows, axis=-2)

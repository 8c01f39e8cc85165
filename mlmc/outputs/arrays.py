"""Arrow arrays of plain Python values, made without `pyarrow.array`.

Where pandas is installed, that function imports it, which is a quarter of a worker's start-up.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

_NUMBERS = {pa.int64(): np.int64, pa.float64(): np.float64}
_MOST_STRING_BYTES = 2**31 - 2


def arrow_array(cells: Sequence[Any], kind: pa.DataType) -> pa.Array | pa.ChunkedArray:
    """As `pyarrow.array`, for cells that are known to be of this type or None."""
    if kind in _NUMBERS:
        values = [np.array([0 if cell is None else cell for cell in cells], _NUMBERS[kind])]
    elif kind == pa.bool_():
        values = [_bits([bool(cell) for cell in cells])]
    elif kind == pa.string():
        encoded = [cell.encode() if cell else b"" for cell in cells]
        offsets = np.cumsum([0, *map(len, encoded)])
        if offsets[-1] > _MOST_STRING_BYTES:
            return pa.array(cells, kind)  # which cuts it into chunks
        values = [offsets.astype(np.int32), np.frombuffer(b"".join(encoded), np.uint8)]
    else:
        return pa.array(cells, kind)
    buffers = [_bits([cell is not None for cell in cells]), *values]
    return pa.Array.from_buffers(kind, len(cells), list(map(pa.py_buffer, buffers)))


def _bits(flags: list[bool]) -> np.ndarray:
    return np.packbits(np.array(flags, bool), bitorder="little")

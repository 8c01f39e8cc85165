import pyarrow as pa
import pytest

from mlmc.outputs.arrays import arrow_array

CELLS = {
    pa.int64(): [0, -1, 2**63 - 1],
    pa.float64(): [0.0, 0.1, float("inf")],
    pa.bool_(): [True, False, True],
    pa.string(): ["", "Why?", "naïve 😀"],
    pa.list_(pa.int8()): [[], [1], [None]],
}


@pytest.mark.parametrize("kind", CELLS, ids=str)
def test_arrays_are_those_that_arrow_makes(kind):
    for cells in ([], [None], CELLS[kind], [None, *CELLS[kind]] * 5):
        array = arrow_array(cells, kind)
        array.validate(full=True)
        assert array.equals(pa.array(cells, kind))

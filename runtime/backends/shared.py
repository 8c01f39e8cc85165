"""One back end shared by many processes: what stands in for it in each, and what serves them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from threading import Lock

import numpy as np

from mlmc.model.batching import Budget, Shape, by_padded_shape, skewed_cells
from mlmc.model.bundle import AXES, TABLE, place_in_batch
from mlmc.model.inputs import Arrays
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.tally import Tally

# A graph's name, and the batches to run on it. A batch for the table graph holds one table.
Work = tuple[str, list[Arrays]]


class RemoteBackend(Backend):
    """Sends its work to a `SharedBackend`. `ask` takes the work, and how many tables it holds."""

    def __init__(self, name: str, budget: Budget, ask: Callable[[Work, int], list[Arrays]]) -> None:
        super().__init__()
        # Tables travel one by one and unpadded, and the other side makes the batches.
        self.name, self.budget, self._ask = name, replace(budget, cells=0), ask

    def run(self, graph: str, inputs: Arrays) -> Arrays:
        return next(self.run_all(graph, [inputs]))

    def run_all(self, graph: str, batches: Iterable[Arrays]) -> Iterator[Arrays]:
        work = list(batches)
        return iter(self._ask((graph, work), len(work) if graph == TABLE else 0) if work else ())


class SharedBackend:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._lock = backend, Lock()
        self._own: Counter[Tally] = Counter()
        self._taken: Counter[Tally] = Counter()

    def run(self, payloads: Sequence[Work]) -> list[list[Arrays]]:
        """The outputs for each piece of work. The tables of them all share batches."""
        tables = [each for graph, batches in payloads if graph == TABLE for each in batches]
        outputs = iter(self._run_tables(tables))
        return [
            [
                next(outputs) if graph == TABLE else self._backend.run(graph, each)
                for each in batches
            ]
            for graph, batches in payloads
        ]

    def take_counts(self) -> dict[str, int]:
        with self._lock:
            # The copy is made in one step, while another thread may be counting.
            new = Counter(dict(self._backend.counters)) + self._own - self._taken
            self._taken += new
        return dict(new.items())

    def _run_tables(self, tables: Sequence[Arrays]) -> list[Arrays]:
        if not tables:
            return []
        shapes = [_shape(table) for table in tables]
        batches = full_batches(shapes, self._backend)
        inputs = (_stacked([tables[m] for m in each.members], each.shape) for each in batches)
        results: dict[int, Arrays] = {}
        for batch, outputs in zip(batches, self._backend.run_all(TABLE, inputs), strict=True):
            for row, member in enumerate(batch.members):
                results[member] = {
                    name: array[place_in_batch(name, slice(row, row + 1), shapes[member])]
                    for name, array in outputs.items()
                }
        with self._lock:
            self._own.update({Tally.TABLES_ON_GPU: len(tables), Tally.TABLE_BATCHES: len(batches)})
        return [results[index] for index in range(len(tables))]


@dataclass(frozen=True, slots=True)
class Batch:
    shape: Shape
    most: int
    members: list[int]

    def has_room_for(self, shape: Shape, count: int) -> bool:
        fits = shape[0] <= self.shape[0] and shape[1] <= self.shape[1]
        return fits and len(self.members) + count <= self.most


def full_batches(shapes: Sequence[Shape], backend: Backend) -> list[Batch]:
    """Batch tables by padded shape, and let a batch ride in a larger one that has room for it.

    A GPU's time goes mostly on the steps of the 2D-GRU, and a batch that rides takes none.
    """
    buckets = by_padded_shape(shapes, backend.budget)
    batches: list[Batch] = []
    for shape in sorted(buckets, key=skewed_cells, reverse=True):
        most = backend.most_tables(shape)
        for start in range(0, len(buckets[shape]), most):
            members = buckets[shape][start : start + most]
            roomy = [each for each in batches if each.has_room_for(shape, len(members))]
            if roomy:
                roomy[-1].members.extend(members)
            else:
                batches.append(Batch(shape, most, members))
    return batches


def _shape(table: Arrays) -> Shape:
    return table["review_states"].shape[1], table["rebuttal_states"].shape[1]


def _stacked(tables: Sequence[Arrays], shape: Shape) -> Arrays:
    sizes = {"batch": len(tables), "rows": shape[0], "columns": shape[1]}
    batch = {
        name: np.zeros(
            (*map(sizes.__getitem__, AXES[name]), *array.shape[len(AXES[name]) :]), array.dtype
        )
        for name, array in tables[0].items()
    }
    for row, table in enumerate(tables):
        for name, array in table.items():
            batch[name][place_in_batch(name, slice(row, row + 1), _shape(table))] = array
    return batch

"""What the runner hands out and what it gets back."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, Protocol

import pyarrow as pa

from mlmc.console import Notice
from mlmc.errors import InputError

TASK_ROWS = 64
_TASK_SIZE = 4_000_000  # characters, unless one row has more
# The last rows go out in smaller tasks, so that no worker stands idle while another finishes.
_TAIL_ROWS, _TAIL_TASK_ROWS = 192, 16


@dataclass(frozen=True, slots=True)
class Task:
    """Some rows of the input. The items must be picklable, as they may go to another process."""

    rows: range
    items: Sequence[Any]


@dataclass(frozen=True, slots=True)
class Result:
    rows: range
    table: pa.Table
    counts: Mapping[str, int]  # summed over the job, for its summary


class Worker(Protocol):
    """Lives in one process, and turns input rows into output rows."""

    settings: Mapping[str, Any]  # everything that decides its results, as JSON values
    notices: Sequence[Notice]
    on_one_core: bool  # whether more processes would help

    def __call__(self, task: Task) -> Result: ...


# It takes a number of threads. It must be picklable, since each process opens its own worker.
OpenWorker = Callable[[int], Worker]
# From the first worker's settings to what opens the others, so that they choose nothing anew.
Settle = Callable[[Mapping[str, Any]], OpenWorker]


class Executor(Protocol):
    """Where workers run."""

    settings: Mapping[str, Any]
    notices: Sequence[Notice]

    def run(self, tasks: Iterable[Task], row_count: int) -> Generator[Result]:
        """One result a task, in any order. `row_count` is what the tasks hold in all."""


def open_same_worker(open_worker: OpenWorker, threads: int, settings: Mapping[str, Any]) -> Worker:
    worker = open_worker(threads)
    if differing := [name for name in settings if worker.settings.get(name) != settings[name]]:
        raise InputError(
            f"A worker does not have the job's {' and '.join(differing).replace('_', ' ')}. "
            "Keep the model unchanged, and the same on every machine, while a job runs."
        )
    return worker


def task_rows(rows: range, sizes: Sequence[int] = ()) -> list[range]:
    """Depends on nothing but the input, so that a resumed job makes the same tasks.

    `sizes` gives the characters of every row of the input, which bound a task's memory.
    """
    tail = max(rows.start, rows.stop - _TAIL_ROWS) if len(rows) > TASK_ROWS else rows.stop
    starts = {*range(rows.start, tail, TASK_ROWS), *range(tail, rows.stop, _TAIL_TASK_ROWS)}
    size = 0
    for row in rows if sizes else ():
        if row in starts or size + sizes[row] > _TASK_SIZE:
            starts.add(row)
            size = 0
        size += sizes[row]
    return [range(*edges) for edges in pairwise([*sorted(starts), rows.stop])]


def tasks_of(items: Iterable[Any], wanted: Iterable[range]) -> Iterator[Task]:
    """A task with the items of each of the ascending ranges, in one pass."""
    unread, position = iter(items), 0
    for rows in wanted:
        yield Task(rows, list(islice(unread, rows.start - position, rows.stop - position)))
        position = rows.stop

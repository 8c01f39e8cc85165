"""Workers on this machine: this process, and a child for each further core.

Processes, not threads, because splitting, cues and decoding hold the GIL.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

from mlmc.errors import MlmcError
from mlmc.runtime.jobs.process import ONE_THREAD, environment, interrupts_held
from mlmc.runtime.jobs.work import OpenWorker, Result, Settle, Task, Worker, open_same_worker

# Fewer rows than this take less time than starting a process for them.
ROWS_A_PROCESS = 100
_TASKS_A_CHILD = 2  # one at work and one waiting, which also bounds the read-ahead


class LocalExecutor:
    def __init__(
        self,
        open_worker: OpenWorker,
        cores: int,
        row_count: int,
        one_process: bool = False,
        settle: Settle | None = None,
    ) -> None:
        processes = 1 if one_process else process_count(cores, row_count)
        self._worker = open_worker(cores if processes == 1 else 1)
        self._cores = processes if self._worker.on_one_core else 1
        self.settings, self.notices = self._worker.settings, self._worker.notices
        self._open_worker = settle(self.settings) if settle else open_worker

    def run(self, tasks: Iterable[Task], row_count: int) -> Generator[Result]:
        children = process_count(self._cores, row_count) - 1
        if not children:
            yield from map(self._worker, tasks)
            return
        try:
            with self._pool(children) as pool:
                yield from self._share(iter(tasks), pool, children)
        except BrokenExecutor as error:
            raise MlmcError(
                "A worker process was killed, most likely for want of memory. Progress is kept: "
                "run the command again with fewer --workers, and without --overwrite."
            ) from error

    def _share(
        self, tasks: Iterator[Task], pool: ProcessPoolExecutor, children: int
    ) -> Iterator[Result]:
        running: set[Future[Result]] = set()
        for task in tasks:
            done, running = wait(running, timeout=0)
            yield from (future.result() for future in done)
            if len(running) < children * _TASKS_A_CHILD:
                with interrupts_held():
                    running.add(pool.submit(_run_in_child, task))
            else:
                yield self._worker(task)
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from (future.result() for future in done)

    @contextmanager
    def _pool(self, children: int) -> Iterator[ProcessPoolExecutor]:
        # Forking would copy the back end's and Arrow's locks without their threads.
        context = multiprocessing.get_context("spawn")
        lifeline, held = context.Pipe(duplex=False)
        arguments = (lifeline, self._open_worker, dict(self.settings))
        with environment(ONE_THREAD), lifeline, held:
            pool = ProcessPoolExecutor(children, context, _start_child, arguments)
            try:
                yield pool
            except BaseException:
                held.close()
                raise
            finally:
                pool.shutdown()


def is_worth_a_child(row_count: int) -> bool:
    return process_count(2, row_count) > 1


def process_count(cores: int, row_count: int) -> int:
    return max(1, min(cores, row_count // ROWS_A_PROCESS))


_child_job: tuple[OpenWorker, Mapping[str, Any]]


def _start_child(lifeline: Connection, open_worker: OpenWorker, settings: Mapping) -> None:
    global _child_job
    _child_job = open_worker, settings
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()


def _end_with_parent(lifeline: Connection) -> None:
    """Nothing is ever sent: the pipe closes when the parent gives up or is killed."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


@cache
def _child_worker() -> Worker:
    """Opened by the first task, so that a failure reaches the parent as that task's error."""
    open_worker, settings = _child_job
    return open_same_worker(open_worker, 1, settings)


def _run_in_child(task: Task) -> Result:
    return _child_worker()(task)

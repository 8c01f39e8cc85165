"""A process that does a job's work on the CPU, and asks the device's process for the rest."""

import socket
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from queue import Empty
from threading import Lock
from typing import Any

from mlmc.runtime.jobs.channel import Channel, Closed
from mlmc.runtime.jobs.child import Parent
from mlmc.runtime.jobs.device import Answer, Description, Hurry, Request
from mlmc.runtime.jobs.work import Result, Task, Worker, open_same_worker

# Takes a request's payload and size, and returns the device's answer.
Ask = Callable[[Any, int], Any]
# Takes the device's `for_hosts`. It must be picklable.
OpenHost = Callable[[Any, Ask], Worker]


def work(parent: Parent, open_host: OpenHost, end: socket.socket, lanes: int) -> None:
    device: Description = parent.inbox.get()
    host = _Host(Channel(end))
    worker = open_same_worker(lambda _: open_host(device.for_hosts, host.ask), 1, device.settings)

    def lane() -> None:
        while True:
            task = parent.inbox.get()
            host.begin()
            while task:
                parent.send(host.run(worker, task))
                try:
                    task = parent.inbox.get_nowait()
                except Empty:
                    task = None
            host.end()

    for _ in range(lanes):
        parent.in_thread(lane)
    host.listen()


class _Host:
    """Runs several tasks by turns, each in a thread. A task gives up its turn only to ask.

    So the process uses one core, and a worker need not be safe across threads.
    """

    def __init__(self, device: Channel) -> None:
        self._device = device
        self._turn, self._state = Lock(), Lock()
        self._numbers = count()
        self._busy_lanes = 0
        self._waiting: dict[int, tuple[Future[Answer], int]] = {}  # with each request's size
        self._counts: Counter[str] = Counter()

    def begin(self) -> None:
        with self._state:
            self._busy_lanes += 1

    def end(self) -> None:
        with self._state:
            self._busy_lanes -= 1
        self._hurry_if_idle()

    def run(self, worker: Worker, task: Task) -> Result:
        with self._turn:
            result = worker(task)
            counts, self._counts = self._counts, Counter()
        counts.update(result.counts)
        return replace(result, counts=counts)

    def ask(self, payload: Any, size: int) -> Any:
        future: Future[Answer] = Future()
        with self._state:
            number = next(self._numbers)
            self._waiting[number] = future, size
        with self._without_turn():
            # If the device's process has ended, the parent says how and then ends this one.
            with suppress(Closed):
                self._device.send(Request(number, payload, size))
                self._hurry_if_idle()
            answer = future.result()
        self._counts.update(answer.counts)
        if isinstance(answer.value, Exception):
            raise answer.value
        return answer.value

    def listen(self) -> None:
        while True:
            answer = self._device.receive()
            with self._state:
                future, _ = self._waiting.pop(answer.number)
            future.set_result(answer)

    @contextmanager
    def _without_turn(self) -> Iterator[None]:
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()

    def _hurry_if_idle(self) -> None:
        with self._state:
            held_back = [number for number, (_, size) in self._waiting.items() if size]
            is_idle = 0 < len(held_back) == self._busy_lanes
        if is_idle:
            self._device.send(Hurry(min(held_back)))

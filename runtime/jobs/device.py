"""The process that holds a job's device, and gathers the hosts' requests into full batches."""

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Condition
from typing import Any, Protocol

from mlmc.console import Notice
from mlmc.errors import MlmcError
from mlmc.runtime.jobs.channel import Channel
from mlmc.runtime.jobs.child import Parent


@dataclass(frozen=True, slots=True)
class Description:
    settings: Mapping[str, Any]
    notices: Sequence[Notice]
    on_one_core: bool  # as for a worker: true if it opened on the CPU after all
    for_hosts: Any


class Device(Protocol):
    description: Description

    def run(self, payloads: Sequence[Any]) -> Sequence[Any]:
        """An answer for each. Two threads call this: one with gathered requests, one without."""

    def take_counts(self) -> Mapping[str, int]:
        """What it has counted since it was last asked."""


@dataclass(frozen=True, slots=True)
class Request:
    number: int  # a host numbers its requests in rising order
    payload: Any
    size: int  # what it adds to the gathered work; at 0 it runs at once, and alone


@dataclass(frozen=True, slots=True)
class Hurry:
    """A host has nothing to do until this request is answered."""

    number: int


@dataclass(frozen=True, slots=True)
class Answer:
    number: int
    value: Any  # or the error that the request raised
    counts: Mapping[str, int]


class Gathering:
    """Holds requests back until they reach `enough`, or a host would stand idle."""

    def __init__(self, enough: int) -> None:
        self._enough, self._changed = enough, Condition()
        self._held: list[tuple[int, Request]] = []
        self._hurried: dict[int, int] = {}

    def add(self, host: int, message: Request | Hurry) -> None:
        with self._changed:
            if isinstance(message, Request):
                self._held.append((host, message))
            else:
                # A host's threads may send these in any order.
                self._hurried[host] = max(message.number, self._hurried.get(host, -1))
            self._changed.notify()

    def is_due(self) -> bool:
        return sum(request.size for _, request in self._held) >= self._enough or any(
            request.number <= self._hurried.get(host, -1) for host, request in self._held
        )

    def take(self) -> list[tuple[int, Request]]:
        with self._changed:
            self._changed.wait_for(self.is_due)
            due, self._held = self._held, []
        return due


def serve(
    parent: Parent, open_device: Callable[[], Device], ends: Sequence[socket.socket], enough: int
) -> None:
    device = open_device()
    parent.send(device.description)
    gathering, urgent = Gathering(enough), SimpleQueue[tuple[int, Request]]()
    outboxes = [SimpleQueue[Answer]() for _ in ends]

    def read(host: int, channel: Channel) -> None:
        while True:
            message = channel.receive()
            if isinstance(message, Request) and not message.size:
                urgent.put((host, message))
            else:
                gathering.add(host, message)

    def write(host: int, channel: Channel) -> None:
        while True:
            channel.send(outboxes[host].get())

    def answer(requests: Sequence[tuple[int, Request]]) -> None:
        values = _run(device, [request.payload for _, request in requests])
        for (host, request), value in zip(requests, values, strict=True):
            outboxes[host].put(Answer(request.number, value, device.take_counts()))

    def answer_urgent() -> None:
        while True:
            answer([urgent.get()])

    # Each host has threads of its own, so that the device never waits for a copy.
    for host, channel in enumerate(map(Channel, ends)):
        parent.in_thread(read, host, channel)
        parent.in_thread(write, host, channel)
    parent.in_thread(answer_urgent)
    while True:
        answer(gathering.take())


def _run(device: Device, payloads: Sequence[Any]) -> Sequence[Any]:
    """An `MlmcError` stops the job. Any other error goes to the request that causes it."""
    try:
        return device.run(payloads)
    except (MlmcError, MemoryError):
        raise
    except Exception as error:
        if len(payloads) == 1:
            return [RuntimeError(f"{type(error).__name__}: {error}")]
    return [_run(device, [payload])[0] for payload in payloads]

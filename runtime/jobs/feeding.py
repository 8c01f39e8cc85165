"""Workers that feed one device: a process for the device, and a host process for each core.

This process only reads the input and saves the results.
"""

import socket
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import wait
from typing import Any

from mlmc.runtime.jobs import device, host
from mlmc.runtime.jobs.child import Child
from mlmc.runtime.jobs.work import TASK_ROWS, Result, Task

# A lane holds one task. A task's rows differ so much in size that it takes many to fill a batch.
_LANES_A_HOST, _FEWEST_LANES = 4, 12
# Gathering more rows than this costs memory, and leaves the device idle for longer at the start.
_MOST_GATHERED = 1024


@contextmanager
def feeding_executor(
    open_device: Callable[[], device.Device], open_host: host.OpenHost, hosts: int
) -> Iterator["FeedingExecutor"]:
    """Both functions must be picklable. Every process has ended when the block is left."""
    lanes = max(_LANES_A_HOST, -(-_FEWEST_LANES // hosts))
    # The hosts work on one half of the lanes while the device runs the other.
    enough = min(_MOST_GATHERED, hosts * lanes * TASK_ROWS // 2)
    children: list[Child] = []
    try:
        with ExitStack() as ends:
            pairs = [tuple(map(ends.enter_context, socket.socketpair())) for _ in range(hosts)]
            role = (
                "The GPU's process",
                "Check `nvidia-smi` and `mlmc doctor`, or use --backend cpu.",
            )
            children.append(Child(*role, device.serve, open_device, [a for a, _ in pairs], enough))
            # The hosts do their imports while the device opens.
            for _, end in pairs:
                role = "A worker process", "`mlmc doctor` checks the installation."
                children.append(Child(*role, host.work, open_host, end, lanes))
        yield FeedingExecutor(children[0], children[1:], lanes)
    finally:
        for child in children:
            child.kill()
        for child in children:
            child.close()


class FeedingExecutor:
    def __init__(self, device_process: Child, hosts: list[Child], lanes: int) -> None:
        self._device, self._hosts = device_process, hosts
        # One more task waits, so that a lane that has finished goes on at once.
        self._most_tasks = lanes + 1
        self._description: device.Description = device_process.receive()
        self.settings, self.notices = self._description.settings, self._description.notices
        self.on_one_core = self._description.on_one_core
        self._hosts_are_open = False

    def run(self, tasks: Iterable[Task], row_count: int) -> Generator[Result]:
        if not self._hosts_are_open:
            for each in self._hosts:
                each.send(self._description)
            self._hosts_are_open = True
        held = dict.fromkeys(self._hosts, 0)
        for task in tasks:
            yield from self._results(held, must_wait=min(held.values()) == self._most_tasks)
            least_busy = min(held, key=held.__getitem__)
            least_busy.send(task)
            held[least_busy] += 1
        while any(held.values()):
            yield from self._results(held, must_wait=True)

    def _results(self, held: dict[Child, int], must_wait: bool) -> Iterator[Result]:
        children: list[Any] = [self._device, *self._hosts]
        ready = wait(children, None if must_wait else 0)
        for child in (each for each in children if each in ready):
            # The device's process has nothing more to say, unless it is an error.
            result = child.receive()
            held[child] -= 1
            yield result

"""A child process that reports its errors to its parent, and never outlives it."""

import multiprocessing
import os
import pickle
import signal
import socket
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import resource_tracker
from queue import SimpleQueue
from typing import Any

from mlmc.errors import MachineError
from mlmc.runtime.jobs.channel import Channel, Closed
from mlmc.runtime.jobs.process import ONE_THREAD, environment, interrupts_held

# A process that is inside a faulty GPU driver may not end even when it is killed.
_SECONDS_TO_END = 10


class Parent:
    """A child's view of the process that started it."""

    def __init__(self, channel: Channel) -> None:
        self.send = channel.send
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self._channel = channel

    def listen(self) -> None:
        with suppress(Closed):
            while True:
                self.inbox.put(self._channel.receive())
        os._exit(1)

    def in_thread(self, function: Callable[..., object], *arguments: object) -> None:
        threading.Thread(target=self.guarded, args=(function, *arguments), daemon=True).start()

    def guarded(self, function: Callable[..., object], *arguments: object) -> None:
        """Send any error to the parent, which then stops the job."""
        try:
            function(*arguments)
        except Closed:
            # Another process of the job has ended. The parent sees that too, and knows why.
            return
        except BaseException as error:
            try:
                self.send(_portable(error))
            except BaseException:
                os._exit(1)


class Child:
    """Runs `main(parent, *arguments)`. `role` and `advice` make the message if it is killed."""

    def __init__(self, role: str, advice: str, main: Callable[..., None], *arguments: Any) -> None:
        self._role, self._advice = role, advice
        ours, theirs = socket.socketpair()
        self._channel = Channel(ours)
        # Forking would copy the back end's and Arrow's locks without their threads.
        self._process = multiprocessing.get_context("spawn").Process(
            target=_start, args=(theirs, main, *arguments), daemon=True
        )
        if os.name == "posix":
            # The first child would start this helper, and starting it unblocks Ctrl-C.
            resource_tracker.ensure_running()
        with theirs, environment(ONE_THREAD), interrupts_held():
            self._process.start()

    def send(self, message: object) -> None:
        try:
            self._channel.send(message)
        except Closed:
            raise self._ended() from None

    def receive(self) -> Any:
        """The child's next message. Raises the child's error, or one that says how it ended."""
        try:
            message = self._channel.receive()
        except Closed:
            raise self._ended() from None
        if isinstance(message, BaseException):
            raise message
        return message

    def fileno(self) -> int:
        return self._channel.fileno()

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join(_SECONDS_TO_END)
        self._channel.close()

    def _ended(self) -> MachineError:
        self._process.join(_SECONDS_TO_END)
        status = self._process.exitcode or 0
        if status == -getattr(signal, "SIGKILL", 9):
            how = "was killed, most likely for want of memory. Use fewer --workers."
        else:
            cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
            how = f"ended ({cause}). {self._advice}"
        return MachineError(f"{self._role} {how}")


def _start(end: socket.socket, main: Callable[..., None], *arguments: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = Parent(Channel(end))
    parent.in_thread(parent.listen)
    parent.guarded(main, parent, *arguments)
    # Its threads go on until the parent ends the process.
    threading.Event().wait()


def _portable(error: BaseException) -> BaseException:
    """An error that the parent can unpickle, with a note of where the child raised it."""
    trace = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(f"In a child process:\n{trace}")
    return error

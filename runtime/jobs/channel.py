"""Messages between two processes of one job."""

import pickle
import socket
import struct
from threading import Lock
from typing import Any

_LENGTH = struct.Struct("!Q")


class Closed(Exception):
    """The process at the other end has ended."""


class Channel:
    """Several threads may send, and one may receive.

    A `multiprocessing` pipe reads a long message in small pieces and waits for the GIL after each,
    so a busy receiver holds up the sender. This reads a message with one system call.
    """

    def __init__(self, end: socket.socket) -> None:
        end.setblocking(True)
        self._socket, self._sending = end, Lock()

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        try:
            with self._sending:
                self._socket.sendall(_LENGTH.pack(len(data)) + data)
        except OSError as error:
            raise Closed from error

    def receive(self) -> Any:
        (length,) = _LENGTH.unpack(self._read(_LENGTH.size))
        return pickle.loads(self._read(length))

    def _read(self, length: int) -> bytes:
        pieces = []
        while length:
            try:
                pieces.append(self._socket.recv(length, socket.MSG_WAITALL))
            except OSError as error:
                raise Closed from error
            if not pieces[-1]:
                raise Closed
            length -= len(pieces[-1])
        return b"".join(pieces)

    def fileno(self) -> int:
        return self._socket.fileno()

    def close(self) -> None:
        self._socket.close()

"""Keeps records on disk, for sources that would be slow to read a second time."""

import pickle
import weakref
from collections.abc import Iterator
from contextlib import suppress
from tempfile import SpooledTemporaryFile
from threading import Lock

from mlmc.errors import MlmcError
from mlmc.readers.record import Record

_BYTES_IN_MEMORY = 2 << 20  # so that a small input needs no temporary folder


def no_room(action: str, cause: object, content: str) -> MlmcError:
    return MlmcError(
        f"Cannot {action} in a temporary file ({cause}). "
        f"Free some space, or set TMPDIR to a folder that has room for {content}."
    )


class RecordFile:
    """A temporary file, which is gone even after a kill. Several readings may be under way."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, _discard, self._file)
        self._lock = Lock()
        self.end = 0  # where the next record will lie

    def add(self, record: Record) -> None:
        data = pickle.dumps(record)
        try:
            with self._lock:
                self._file.seek(self.end)
                self._file.write(data)
                self._file.flush()
                self.end += len(data)
        except OSError as error:
            raise no_room("keep the reviews", error.strerror or error, "their text") from error

    def between(self, start: int, end: int) -> Iterator[Record]:
        """The records that were added while `self.end` went from `start` to `end`."""
        while start < end:
            with self._lock:
                self._file.seek(start)
                record, start = pickle.load(self._file), self._file.tell()
            yield record


def _discard(file: "SpooledTemporaryFile[bytes]") -> None:
    with suppress(OSError):  # closing tries once more to write what found no room
        file.close()

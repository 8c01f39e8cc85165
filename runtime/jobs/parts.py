"""A job's progress: a folder beside the output, with one file for each finished task."""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
from filelock import FileLock, Timeout

from mlmc.files import atomic_file
from mlmc.outputs.guards import unusable_out
from mlmc.runtime.jobs.work import Result

_PLAN = "job.json"
_CHECKSUM_BYTES = 32  # at the end of each part


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """The system drops the lock when its process ends, so a kill leaves none behind."""
    path = out.with_name(f".{out.name}.lock")
    lock = FileLock(path)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout as error:
        raise unusable_out(f"Another job is writing {out}", "Wait for it") from error
    except (PermissionError, FileExistsError, NotADirectoryError) as error:
        raise unusable_out(f"Cannot write in {out.parent} ({error.strerror})") from error
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()


class Parts:
    def __init__(self, out: Path) -> None:
        self.folder = out.with_name(f"{out.name}.parts")

    def plan(self) -> dict[str, Any] | None:
        """What `start` recorded, if a job has begun here."""
        try:
            plan = json.loads((self.folder / _PLAN).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return None
        return plan if isinstance(plan, dict) and "description" in plan else None

    def has_work(self) -> bool:
        return any(self.folder.glob("*.part"))

    def start(self, plan: Mapping[str, Any]) -> None:
        self.remove()
        if self.folder.exists():
            raise unusable_out(
                f"{self.folder} is in the way: the job keeps its progress there", "Move it"
            )
        with atomic_file(self.folder / _PLAN) as draft:
            draft.write_text(json.dumps(plan), encoding="utf-8")

    def save(self, result: Result) -> None:
        schema = result.table.schema.with_metadata({"counts": json.dumps(result.counts)})
        options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, schema, options=options) as writer:
            writer.write_table(result.table)
        data = sink.getvalue().to_pybytes()
        # There is no wait for the disk: the checksum shows a part that a power cut has damaged.
        path = self._path(result.rows)
        draft = path.with_suffix(".tmp")
        try:
            self.folder.mkdir(exist_ok=True)
            draft.write_bytes(data + _checksum(result.rows, data))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def load(self, rows: range) -> Result | None:
        """A part that is missing or damaged is simply done again."""
        try:
            saved = self._path(rows).read_bytes()
        except OSError:
            return None
        data = saved[:-_CHECKSUM_BYTES]
        if saved[-_CHECKSUM_BYTES:] != _checksum(rows, data):
            return None
        options = pa.ipc.IpcReadOptions(use_threads=False)
        table = pa.ipc.open_file(data, options=options).read_all()
        return Result(rows, table, json.loads(table.schema.metadata[b"counts"]))

    def remove(self) -> None:
        """Delete only what a job wrote. The plan goes last, so no part is ever left without it."""
        if self.plan() is not None:
            self.remove_drafts()
            for part in self.folder.glob("*.part"):
                part.unlink()
            (self.folder / _PLAN).unlink()
        for draft in self.folder.glob(f".{_PLAN}.*.tmp"):
            draft.unlink()
        with suppress(OSError):
            self.folder.rmdir()

    def remove_drafts(self) -> None:
        """Delete what a killed job was in the middle of writing."""
        for draft in self.folder.glob("*.tmp"):
            if draft.is_dir():
                shutil.rmtree(draft)
            else:
                draft.unlink()

    def _path(self, rows: range) -> Path:
        return self.folder / f"{rows.start:09}-{rows.stop:09}.part"


def _checksum(rows: range, data: bytes) -> bytes:
    return hashlib.sha256(b"%d-%d:" % (rows.start, rows.stop) + data).digest()

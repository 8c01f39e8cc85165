"""Runs a job to its end, from wherever it last stopped. Knows rows, but not what they hold."""

import errno
import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from mlmc import __version__
from mlmc.console import log, progress_bar
from mlmc.errors import OUT_OF_MEMORY, MachineError, MlmcError
from mlmc.outputs.guards import already_exists, unusable_out
from mlmc.runtime.jobs.output import may_replace, publish, read_metadata
from mlmc.runtime.jobs.parts import Parts, locked
from mlmc.runtime.jobs.work import Executor, Result, Task, task_rows

_TO_GO_ON = "run the command again, without --overwrite, to go on from there"
# How a message names a part of the description that has changed.
_CHANGES = {
    "input_hash": "input",
    "discussion_hash": "input",
    "text_hash": "input",
    "input_rows": "input",
    "model_hash": "model",
    "backend": "back end",
    "schema_version": "mlmc version",
    "reading_version": "mlmc version",
    "forums": "--forum",
    "ids": "--id",
    "keep": "--keep",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    out: Path
    label: str  # what a row is, such as "reviews"
    rows: range
    read: Callable[[Sequence[range]], Iterator[Task]]  # the tasks for these rows, in order
    sizes: Sequence[int] = ()  # the characters of each row of the input
    schema: pa.Schema  # of the output
    # This and the workers' settings decide the output. Both go into the output's metadata.
    description: Mapping[str, Any]
    overwrite: bool = False
    folder: bool = False


@dataclass(frozen=True, slots=True)
class Outcome:
    counts: Counter[str]  # of the whole job, earlier runs included
    rows_run: int | None  # by this run; None if the output was already there


def run_job(job: Job, executor: Executor) -> Outcome:
    description = {**job.description, **executor.settings, "mlmc_version": __version__}
    description = json.loads(json.dumps(description))
    out = job.out.resolve()
    parts = Parts(out)
    # This is checked before locking too, so that a finished job needs no write access.
    if not parts.folder.exists() and (finished := _finished(job, description)):
        return finished
    try:
        with locked(out):
            if finished := _finished(job, description):
                if (plan := parts.plan()) and plan["description"] == description:
                    parts.remove()  # the job was killed after writing its output
                return finished
            _begin(job, description, parts)
            return _complete(job, description, parts, executor)
    except KeyboardInterrupt:
        log.info(f"Stopped. Progress is kept in {parts.folder}; {_TO_GO_ON}.")
        raise
    except (MachineError, MemoryError) as error:
        cause = error if isinstance(error, MachineError) else OUT_OF_MEMORY
        raise MachineError(f"{cause} Progress is kept in {parts.folder}; {_TO_GO_ON}.") from error
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise MlmcError(
            f"Cannot write {job.out}: {os.strerror(error.errno)}. Progress is kept in "
            f"{parts.folder}; make room and {_TO_GO_ON}."
        ) from error


def _finished(job: Job, description: Mapping[str, Any]) -> Outcome | None:
    metadata = None if job.overwrite else read_metadata(job.out)
    if metadata is None or _changes(metadata, {**description, "folder": job.folder}):
        return None
    return Outcome(Counter(metadata["counts"]), None)


def _begin(job: Job, description: Mapping[str, Any], parts: Parts) -> None:
    if not may_replace(job.out):
        kind = "a folder with other files in it" if job.out.is_dir() else "not a regular file"
        raise unusable_out(f"{job.out} is {kind}")
    plan = None if job.overwrite else parts.plan()
    changes = _changes(plan["description"], description) if plan else ""
    if changes and parts.has_work():
        raise unusable_out(
            f"{parts.folder} holds an unfinished job with a different {changes}",
            "Run that job's command to finish it, add --overwrite to start afresh",
        )
    # An old output stays until the new one is whole. The plan records that --overwrite was given
    # for that file, so that the job can be resumed without the flag.
    existing = _stamp(job.out)
    if existing and not job.overwrite and (changes or not plan or plan["replaces"] != existing):
        metadata = read_metadata(job.out)
        made = metadata and _changes(metadata, {**description, "folder": job.folder})
        raise already_exists(job.out, f", made with a different {made}" if made else "")
    if plan and not changes:
        parts.remove_drafts()
    else:
        parts.start({"description": description, "replaces": existing})


def _complete(job: Job, description: Mapping, parts: Parts, executor: Executor) -> Outcome:
    every = task_rows(job.rows, job.sizes)
    pending, counts, output_rows = _progress(parts, every)
    left = sum(map(len, pending))
    if left < len(job.rows):
        log.info(f"Resuming: {len(job.rows) - left:,} of {len(job.rows):,} {job.label} are done.")
    # The second time is for a part that was damaged while the job ran.
    for _ in range(2):
        if pending:
            _run(job, pending, parts, executor)
            pending, counts, output_rows = _progress(parts, every)
    metadata = {**description, "folder": job.folder, "output_rows": output_rows, "counts": counts}
    tables = (_saved(parts, rows).table for rows in every)
    try:
        publish(job.out, parts.folder, job.schema, tables, metadata)
    finally:
        parts.remove_drafts()
    parts.remove()
    return Outcome(counts, left)


def _progress(parts: Parts, every: Sequence[range]) -> tuple[list[range], Counter[str], int]:
    """The tasks that have no sound part, and the counts and output rows of those that have."""
    pending, counts, output_rows = [], Counter[str](), 0
    for rows in every:
        if saved := parts.load(rows):
            counts.update(saved.counts)
            output_rows += saved.table.num_rows
        else:
            pending.append(rows)
    return pending, counts, output_rows


def _run(job: Job, pending: Sequence[range], parts: Parts, executor: Executor) -> None:
    total = sum(map(len, pending))
    with (
        progress_bar(job.label.capitalize(), total) as advance,
        closing(executor.run(job.read(pending), total)) as results,
    ):
        for result in results:
            parts.save(result)
            advance(len(result.rows))


def _saved(parts: Parts, rows: range) -> Result:
    result = parts.load(rows)
    if result is None:
        raise MlmcError(
            f"A part of {parts.folder} was lost or damaged while the job ran; {_TO_GO_ON}."
        )
    return result


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    names = {**_CHANGES, "folder": "--ray setting"}
    keys = [key for key in new if old.get(key) != new[key]]
    if "keep" in keys:
        # The input's hash covers the kept columns, so it differs even where the input does not.
        keys = [key for key in keys if key != "input_hash"]
    changed = (names.get(key, key.replace("_", " ")) for key in keys)
    return " and ".join(", ".join(dict.fromkeys(changed)).rsplit(", ", 1))


def _stamp(path: Path) -> list[int] | None:
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return None
    return [path.stat().st_size, path.stat().st_mtime_ns]

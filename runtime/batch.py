"""The job of `mlmc batch`: an archive of reviews in, a table of findings out."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mlmc.console import Notice
from mlmc.errors import InputError
from mlmc.outputs.tables import is_export
from mlmc.readers.archive import READING_VERSION, Archive
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.choice import auto_tries_gpu
from mlmc.runtime.execution import Workers, run_on_workers
from mlmc.runtime.extraction import extract
from mlmc.runtime.findings_table import SCHEMA_VERSION, FindingColumns
from mlmc.runtime.jobs.output import read_metadata
from mlmc.runtime.jobs.runner import Job, Outcome
from mlmc.runtime.jobs.shard import Shard
from mlmc.runtime.jobs.work import Result, Task, tasks_of
from mlmc.runtime.options import BackendName, RunOptions
from mlmc.runtime.pipeline import Pipeline
from mlmc.runtime.tally import Tally


@dataclass(frozen=True, slots=True, kw_only=True)
class JobOptions:
    out: Path
    shard: Shard
    overwrite: bool = False
    workers: int | None = None
    ray: str | None = None
    forums: Sequence[str] = ()
    ids: Sequence[str] = ()
    prepare: Callable[[RunOptions], None] | None = None  # see `Workers`


def run_batch(archive: Archive, model: RunOptions, options: JobOptions) -> Outcome:
    columns = FindingColumns.of(archive.shape)
    chosen = archive.rows_of(options.forums, options.ids)
    wanted = chosen if isinstance(chosen, range) else set(chosen)
    job = Job(
        out=options.out,
        label="reviews",
        rows=options.shard.rows(len(chosen)),
        read=lambda rows: tasks_of((each for each in archive if each.row in wanted), rows),
        sizes=[archive.sizes[row] for row in chosen],
        schema=columns.schema,
        description={
            "command": "batch",
            "schema_version": SCHEMA_VERSION,
            "input_hash": archive.input_hash,
            "discussion_hash": archive.discussion_hash,
            "text_hash": archive.text_hash,
            "input_rows": len(archive),
            "input_settings": archive.shape.options.settings,
            "reading_version": READING_VERSION,
            "shard": str(options.shard),
            "forums": sorted(set(options.forums)) or None,
            "ids": sorted(set(options.ids)) or None,
        },
        overwrite=options.overwrite,
        folder=options.ray is not None and not is_export(options.out),
    )
    workers = Workers(partial(PairsWorker, columns), model, auto_tries_gpu, options.prepare)
    return run_on_workers(job, workers, options.workers, options.ray)


def pairs_metadata(path: Path, archive: Archive | None = None) -> dict[str, Any]:
    """Refuses what `mlmc batch` did not write, or wrote for other texts than `archive`'s."""
    if is_export(path) and path.is_file():
        raise InputError(
            f"{path} is an export, and --pairs takes Parquet only. "
            "Run `mlmc batch` again with an --out that ends in .parquet."
        )
    metadata = read_metadata(path)
    if metadata is None or metadata.get("command") != "batch":
        raise InputError(f"{path} is not the whole, unchanged output of `mlmc batch`.")
    if metadata["schema_version"] > SCHEMA_VERSION:
        raise InputError(f"{path} was written by a later version of mlmc. Upgrade to read it.")
    if archive is not None and metadata["text_hash"] != archive.text_hash:
        if metadata.get("reading_version", 1) != READING_VERSION:
            raise InputError(
                f"{path} was written by another version of mlmc. Unless it was made from another "
                "input, this input now reads differently: for example, private notes are left out "
                "and short questions are kept. Run `mlmc batch` again."
            )
        raise InputError(
            f"{path} was made from another input. Give the input that `mlmc batch` had, "
            "or run it again on this one."
        )
    return metadata


class PairsWorker:
    def __init__(
        self, columns: FindingColumns, options: RunOptions, backend: Backend | None
    ) -> None:
        self._columns = columns
        self._pipeline = pipeline = Pipeline.open(options, backend)
        self.backend = pipeline.backend
        self.notices: Sequence[Notice] = pipeline.notices
        self.on_one_core = pipeline.backend_name == BackendName.cpu
        self.settings: Mapping[str, Any] = {
            "model_hash": pipeline.model_hash,
            "backend": pipeline.backend_name,
            "threshold": pipeline.threshold,
        }

    def __call__(self, task: Task) -> Result:
        before = self._pipeline.counters.copy()
        extractions = extract(self._pipeline, task.items)
        counts: Counter[str] = Counter({Tally.REVIEWS: len(extractions)})
        counts.update(self._pipeline.counters - before)
        for each in extractions:
            counts.update(each.tallies)
            counts.update(finding.status for finding in each.findings)
        return Result(task.rows, self._columns.table(extractions), +counts)

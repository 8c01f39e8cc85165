"""The job of `mlmc essays batch`: a table of essays in, a row for each component out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from mlmc.console import Notice
from mlmc.essays.cautions import Caution, essay_cautions, in_circles
from mlmc.essays.labels import Component, Document, targets_of, with_roles
from mlmc.essays.opening import auto_tries_gpu, open_pipeline
from mlmc.essays.reading import Essay, Essays
from mlmc.essays.repairs import Repair
from mlmc.essays.words import paragraphs_of, word_bounds
from mlmc.readers.converted import kept_columns
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.execution import Workers, run_on_workers
from mlmc.runtime.faults import row_fault
from mlmc.runtime.jobs.runner import Job, Outcome
from mlmc.runtime.jobs.shard import Shard
from mlmc.runtime.jobs.work import Result, Task, tasks_of
from mlmc.runtime.options import BackendName, RunOptions

SCHEMA_VERSION = 1
STATUSES = ("component", "no_components", "error")
SCHEMA = pa.schema(
    {
        "row": pa.int64(),
        "id": pa.string(),
        "status": pa.string(),
        "component": pa.int64(),
        "type": pa.string(),
        "text": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "target": pa.int64(),
        "stance": pa.string(),
        "message": pa.string(),
    }
)
_REPAIR_TALLIES = {rule: f"tokens repaired: {rule}" for rule in Repair}
_PROBE = "Schools should teach music, because it helps."

Row = dict[str, Any]


def run_essays(
    essays: Essays,
    model: RunOptions,
    out: Path,
    *,
    shard: Shard,
    overwrite: bool = False,
    workers: int | None = None,
    ray: str | None = None,
) -> Outcome:
    kept = kept_columns(essays.shape, SCHEMA)
    job = Job(
        out=out,
        label="essays",
        rows=shard.rows(essays.count),
        read=partial(tasks_of, essays),
        sizes=essays.sizes,
        schema=_schema(kept),
        description={
            "command": "essays batch",
            "schema_version": SCHEMA_VERSION,
            "input_hash": essays.hash,
            "input_rows": essays.count,
            # These are null for a plain job, as in the outputs from before they existed.
            "shard": str(shard) if shard != Shard() else None,
            "keep": {name: str(field.type) for name, field in kept.items()} or None,
        },
        overwrite=overwrite,
        folder=ray is not None,
    )
    opening = Workers(partial(EssayWorker, kept), model, auto_tries_gpu)
    return run_on_workers(job, opening, workers, ray)


def _schema(kept: Mapping[str, pa.Field]) -> pa.Schema:
    return pa.schema([*SCHEMA, *kept.values()])


class EssayWorker:
    def __init__(
        self, kept: Mapping[str, pa.Field], options: RunOptions, backend: Backend | None
    ) -> None:
        self._kept = kept
        self._pipeline, notices = open_pipeline(options, backend)
        self.notices: Sequence[Notice] = notices
        self.backend = self._pipeline.backend
        self.on_one_core = self.backend.name == BackendName.cpu
        self.settings: Mapping[str, Any] = {
            "model_hash": self._pipeline.model_hash,
            "backend": self.backend.name,
            "system": self._pipeline.model.config.system,
            "level": self._pipeline.model.config.level,
        }

    def __call__(self, task: Task) -> Result:
        before = self.backend.counters.copy()
        counts: Counter[str] = Counter(essays=len(task.rows))
        rows = [
            {"row": number, "id": essay.id}
            | row
            | {field.name: essay.kept[name] for name, field in self._kept.items()}
            for number, essay in zip(task.rows, task.items, strict=True)
            for row in self._isolated(essay, counts)
        ]
        counts.update(row["status"] for row in rows)
        counts.update(self.backend.counters - before)
        return Result(task.rows, pa.Table.from_pylist(rows, _schema(self._kept)), counts)

    def _isolated(self, essay: Essay, counts: Counter[str]) -> list[Row]:
        """An essay is run alone, so neither its results nor its faults depend on another."""
        message = essay.error
        if message is None:
            try:
                return self._rows(essay.text or "", counts)
            except Exception as error:
                message = row_fault(error, "essay", lambda: self._rows(_PROBE, Counter()))
        return [{"status": "error", "message": message}]

    def _rows(self, text: str, counts: Counter[str]) -> list[Row]:
        bounds, level = word_bounds(text), self._pipeline.model.config.level
        parts = [bounds] if level == "essay" and bounds else paragraphs_of(text, bounds)
        documents = with_roles([Document([text[a:b] for a, b in part]) for part in parts])
        components: list[Component] = []
        offsets: list[tuple[int, int]] = []
        for part, found in zip(parts, list(self._pipeline.mine(documents)), strict=True):
            counts.update({_REPAIR_TALLIES[rule]: n for rule, n in found.counts.items()})
            components += [
                each if each.target is None else replace(each, target=each.target + len(offsets))
                for each in found.components
            ]
            offsets += [(part[c.span.first][0], part[c.span.last][1]) for c in found.components]
        targets = targets_of(components)
        cautions, circling = list(essay_cautions(text, documents, level)), in_circles(targets)
        counts.update(each.tally for each in [*cautions, *[Caution.CIRCLE] * len(circling)])
        rows = [
            {"status": "component", "component": place, "type": each.kind, "stance": each.stance}
            | {"text": text[start:end], "start": start, "end": end, "target": target}
            | {"message": _message([*cautions, Caution.CIRCLE] if place in circling else cautions)}
            for place, (each, (start, end), target) in enumerate(
                zip(components, offsets, targets, strict=True)
            )
        ]
        return rows or [{"status": "no_components", "message": _message(cautions)}]


def _message(cautions: Sequence[Caution]) -> str | None:
    return " ".join(each.message for each in cautions) or None

"""The findings as the Arrow table that `mlmc batch` writes and `extract_table` returns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any

import pyarrow as pa

from mlmc.model.findings import Finding
from mlmc.model.general_response import AnswerSource, Sourced
from mlmc.outputs.arrays import arrow_array
from mlmc.readers.converted import DISCUSSION_COLUMNS, kept_columns, names_beside
from mlmc.readers.record import Record, RecordShape, Section
from mlmc.runtime.extraction import Extraction

SCHEMA_VERSION = 2

_FINDING_COLUMNS = {
    "row": pa.int64(),
    "id": pa.string(),
    "status": pa.string(),
    **{
        f"{side}_{part}": pa.string() if part == "text" else pa.int64()
        for side in ("review", "rebuttal")
        for part in ("text", "start", "end", "first", "last")
    },
    "score": pa.float64(),
    "message": pa.string(),
    "candidate_start": pa.int64(),
    "candidate_end": pa.int64(),
}
_THREAD_COLUMNS = dict.fromkeys(
    ("forum", "review_field", "rebuttal_source", "rebuttal_note_id", "rating", "permalink"),
    pa.string(),
)
# Version 1 had none of these, so a program written for it may keep a column of the same name.
_ADDED_COLUMNS = {
    "point": pa.int64(),
    "point_kind": pa.string(),
    "answer_action": pa.string(),
    "open_score": pa.float64(),
}
_FINDING_FIELDS = {field.name for field in fields(Finding)}


def findings_schema(threaded: bool) -> pa.Schema:
    if not threaded:
        return pa.schema(_FINDING_COLUMNS | _ADDED_COLUMNS)
    return pa.schema(_FINDING_COLUMNS | _THREAD_COLUMNS | _ADDED_COLUMNS | DISCUSSION_COLUMNS)


def added_column_names(keep: Sequence[str]) -> dict[str, str]:
    """What each column that version 1 lacked is called in an output with these `--keep` columns."""
    return names_beside(keep, _ADDED_COLUMNS | DISCUSSION_COLUMNS)


@dataclass(frozen=True, slots=True)
class FindingColumns:
    """The columns of the output for one input."""

    own: pa.Schema
    renamed: dict[str, str]  # the output's name for each of `own` that may have to give way
    kept: dict[str, pa.Field]  # by the name that `--keep` gave

    @classmethod
    def of(cls, shape: RecordShape) -> "FindingColumns":
        own, renamed = findings_schema(shape.threaded), added_column_names(shape.options.keep)
        fixed = pa.schema(field for field in own if field.name not in renamed)
        return cls(own, renamed, kept_columns(shape, fixed))

    @property
    def schema(self) -> pa.Schema:
        own = (field.with_name(self.renamed.get(field.name, field.name)) for field in self.own)
        return pa.schema([*own, *self.kept.values()])

    def table(self, extractions: Sequence[Extraction]) -> pa.Table:
        """Built a column at a time, which is far quicker than by rows."""
        records = [each.record for each in extractions for _ in each.sourced]
        sourced = [found for each in extractions for found in each.sourced]
        findings = [finding for finding, _ in sourced]

        def cells(name: str) -> list[Any]:
            if name in _LOCATING:
                return list(map(_LOCATING[name], records, sourced))
            return list(map(attrgetter(name), findings if name in _FINDING_FIELDS else records))

        arrays = [arrow_array(cells(field.name), field.type) for field in self.own]
        for name, field in self.kept.items():
            arrays.append(arrow_array([record.kept[name] for record in records], field.type))
        return pa.Table.from_arrays(arrays, schema=self.schema)


def _review_field(record: Record, found: Sourced) -> str | None:
    return _section(record.review_fields, found.finding.review_start, found.finding.review_end)


def _rebuttal_source(record: Record, found: Sourced) -> str | None:
    has_answer = found.finding.rebuttal_end is not None or found.finding.candidate_end is not None
    return found.source.value if has_answer else None


def _rebuttal_note_id(record: Record, found: Sourced) -> str | None:
    in_general = found.source is AnswerSource.GENERAL_RESPONSE
    notes = record.general_response_notes if in_general else record.rebuttal_notes
    return _section(notes, found.finding.rebuttal_start, found.finding.rebuttal_end)


# Every other column is the field of that name, of the finding or else of its record.
_LOCATING = {
    "review_field": _review_field,
    "rebuttal_source": _rebuttal_source,
    "rebuttal_note_id": _rebuttal_note_id,
}


def _section(sections: Sequence[Section], start: int | None, end: int | None) -> str | None:
    """The field or note that holds most of a span."""
    if start is None or end is None or not sections:
        return None
    return max(sections, key=lambda each: min(end, each.end) - max(start, each.start)).name

"""Tables with an essay a row, in any format that `mlmc batch` reads."""

import hashlib
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from mlmc.console import Notice
from mlmc.errors import InputError
from mlmc.hashing import encoded
from mlmc.readers.documents.files.opening import is_document, may_be_document
from mlmc.readers.formats.cells import CellError, as_label, as_text
from mlmc.readers.formats.columns import (
    MissingColumnError,
    common_type,
    kept_value,
    missing_column,
    named_column,
    plain_name,
    usual_column,
)
from mlmc.readers.formats.row import BadRow, Rows
from mlmc.readers.formats.rows import EmptyFileError, open_rows
from mlmc.readers.omissions import Omissions, Reason, skipped_notice
from mlmc.readers.paths import find_files, input_name
from mlmc.readers.record import ReadOptions, RecordShape

_TEXT_NAMES = ("text", "essay", "essay_text", "full_text")
_ID_NAMES = ("id", "essay_id")
_TABLES = "Essays are read from tables, such as CSV, with an essay a row in a 'text' column."


class _NoEssaysError(InputError):
    """A file holds something else, such as a log."""


class Essay(NamedTuple):
    id: str | None
    text: str | None
    error: str | None  # why the row could not be read
    kept: Mapping[str, Any]  # by the names that `--keep` gave


@dataclass(frozen=True, slots=True)
class _Source:
    table: Rows
    text_column: str
    id_column: str | None
    kept_columns: Mapping[str, str]

    def kept_type(self, name: str) -> pa.DataType:
        return self.table.schema.field(self.kept_columns[name]).type

    def essays(self, kept_schema: pa.Schema) -> Iterator[Essay]:
        columns = self.text_column, self.id_column, *self.kept_columns.values()
        for row in self.table.rows([*dict.fromkeys(filter(None, columns))]):
            if isinstance(row, BadRow):
                yield Essay(None, None, row.as_error(), dict.fromkeys(self.kept_columns))
                continue
            label = as_label(row.get(self.id_column)) if self.id_column else None
            kept = {
                field.name: kept_value(row.get(self.kept_columns[field.name]), field.type)
                for field in kept_schema
            }
            try:
                yield Essay(label, as_text(row.get(self.text_column), self.text_column), None, kept)
            except CellError as error:
                yield Essay(label, None, str(error), kept)


@dataclass(frozen=True, slots=True)
class Essays:
    """Iterate over it again and again, in bounded memory."""

    sources: Sequence[_Source]
    shape: RecordShape
    count: int
    hash: str
    notices: Sequence[Notice]
    sizes: Sequence[int]  # the characters of each essay

    def __iter__(self) -> Iterator[Essay]:
        return (essay for source in self.sources for essay in source.essays(self.shape.kept))


def open_essays(
    paths: Sequence[Path], text_column: str | None, id_column: str | None, keep: Sequence[str] = ()
) -> Essays:
    """Read everything once, so that bad input is refused before any work starts."""
    options = ReadOptions.of(id_column, keep=keep)
    sources, notices = _sources(paths, text_column, options)
    kept = pa.schema(
        (name, common_type([source.kept_type(name) for source in sources])) for name in options.keep
    )
    digest, count, written, first_error = hashlib.sha256(), 0, False, None
    sizes = array("Q")
    for essay in (essay for source in sources for essay in source.essays(kept)):
        fields = encoded("Essay", id=essay.id, text=essay.text, error=essay.error)
        digest.update(ascii(fields).encode())
        if keep:
            digest.update(ascii([as_label(cell) for cell in essay.kept.values()]).encode())
        first_error = first_error or (essay.error and f"row {count:,}: {essay.error}")
        written |= bool(essay.text)
        sizes.append(len(essay.text or ""))
        count += 1
    name = input_name(paths)
    if not count:
        raise InputError(f"Found no essays in {name}: it has no rows.")
    if first_error and not written:
        raise InputError(f"No essay in {name} can be read. For example, {first_error}")
    notices += [Notice(text) for source in sources for text in sorted(source.table.notices)]
    shape = RecordShape(options, threaded=False, kept=kept)
    return Essays(sources, shape, count, digest.hexdigest(), notices, sizes)


def _sources(
    paths: Sequence[Path], text_column: str | None, options: ReadOptions
) -> tuple[list[_Source], list[Notice]]:
    """A file with no essays is refused if the user named it, and skipped in a folder or a glob."""
    left_out = Omissions()
    sources: list[_Source] = []
    skipped: dict[Path, InputError] = {}
    for file in find_files(paths, left_out):
        try:
            sources.append(_source(file, text_column, options))
        except (EmptyFileError, _NoEssaysError) as error:
            if file in paths:
                raise
            skipped[file] = error
    if not sources:
        raise next(iter(skipped.values()))
    notices = [skipped_notice(list(skipped), "column of essays")] if skipped else []
    if others := left_out.counts[Reason.OTHER_FILE]:
        notices.append(f"Left out {others:,} file{'s' * (others != 1)} of other kinds. {_TABLES}")
    return sources, [Notice(text) for text in notices]


def _source(path: Path, text_column: str | None, options: ReadOptions) -> _Source:
    if is_document(path):
        raise _NoEssaysError(f"{path} is not a table. {_TABLES}")
    known = {*_TEXT_NAMES, *_ID_NAMES, plain_name(text_column or "text")}
    table = open_rows(path, lambda name: plain_name(name) in known)

    def column(chosen: str | None, usual: Sequence[str], option: str) -> str | None:
        return named_column(table, chosen, option) if chosen else usual_column(table, usual, option)

    if {"row", "status", "component", "target"} <= set(table.schema.names):
        raise InputError(f"{path} holds components, not essays. Give the original input.")
    try:
        text = column(text_column, _TEXT_NAMES, "text_column")
        if text is None:
            raise missing_column(table, "text", "text_column")
    except MissingColumnError as error:
        advice = f" {_TABLES}" if may_be_document(path) else ""
        raise _NoEssaysError(f"{error}{advice}") from error
    kept = {name: named_column(table, name, "keep") for name in options.keep}
    return _Source(table, text, column(options.id_column, _ID_NAMES, "id_column"), kept)

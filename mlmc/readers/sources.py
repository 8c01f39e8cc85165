"""Tells what kind of input each file is, and reads every kind as records."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from mlmc.errors import InputError
from mlmc.files import format_suffix
from mlmc.readers.documents.files.opening import is_document, may_be_document
from mlmc.readers.documents.source import DocumentSource
from mlmc.readers.formats.cells import is_filled
from mlmc.readers.formats.columns import ColumnError, common_type, kept_value, plain_name
from mlmc.readers.formats.row import BadRow, IsKnown, Row, Rows
from mlmc.readers.formats.rows import DelimitedRows, EmptyFileError, open_rows
from mlmc.readers.omissions import Omissions, Reason, skipped_notice
from mlmc.readers.openreview.dumps import holds_notes, notes_in
from mlmc.readers.openreview.forms import PROSE_FIELDS
from mlmc.readers.openreview.kinds import Kind
from mlmc.readers.openreview.note_source import NoteSource
from mlmc.readers.openreview.papers import PaperSource, is_list_of_reviews, reviews_column
from mlmc.readers.record import ReadOptions, Record, RecordShape
from mlmc.readers.record_file import RecordFile
from mlmc.readers.review_tables import ID_NAMES, REBUTTAL_NAMES, REVIEW_NAMES, ReviewSource
from mlmc.readers.rr import is_rr, read_rr
from mlmc.text.passage import Passage

_ROWS_SAMPLED = 32
_NOTE_COLUMNS = (
    *("forum", "forum_id", "note_id", "replyto", "note_replyto", "signatures"),
    *("review_openreview_id", "replyto_openreview_id", "review_sentences", "rebuttal_sentences"),
)


class Source(Protocol):
    threaded: bool  # whether its records say which forum, field and note their text is from

    def kept_type(self, name: str) -> pa.DataType: ...

    def records(self, left_out: Omissions) -> Iterator[Record]: ...


class NoReviewsError(InputError):
    """A file holds something else, such as a crawler's log."""


class RrSource:
    threaded = False

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._reviews, self._options = read_rr(path), options

    def kept_type(self, name: str) -> pa.DataType:
        return pa.string()

    def records(self, left_out: Omissions) -> Iterator[Record]:
        for review in self._reviews:
            yield Record(
                id=review.id,
                review=self._text(review.review),
                rebuttal=self._text(review.rebuttal),
                forum=review.submission,
                kept=dict.fromkeys(self._options.keep, review.submission),
            )

    def _text(self, passage: Passage) -> str | Sequence[str]:
        if not self._options.presplit:
            return passage.text
        pieces = zip(passage.gaps, passage.sentences, strict=True)
        return tuple("\n" * gap.count("\n") + sentence for gap, sentence in pieces)


def open_sources(
    files: Sequence[Path], named: Sequence[Path], options: ReadOptions, left_out: Omissions
) -> tuple[list[Source], list[Rows], list[str]]:
    """The sources in the order of the files, with all notes at the place of the first.

    Also returns their tables, and notices. A file that holds no reviews is refused if it is one
    of those that the user `named`, and skipped if it came from a folder or a glob.
    """
    chosen = [options.id_column or "id", *options.review_columns, *options.rebuttal_columns]
    known = {*ID_NAMES, *REVIEW_NAMES, *REBUTTAL_NAMES, *PROSE_FIELDS, *_NOTE_COLUMNS}
    known = {plain_name(name).replace("_", "") for name in (*known, *chosen)}

    def is_known(name: str) -> bool:
        return plain_name(name).replace("_", "") in known

    sources: list[Source] = []
    tables: list[Rows] = []
    of_notes: list[Rows] = []
    notices: list[str] = []
    skipped: dict[Path, InputError] = {}
    place_of_notes, required = 0, set(named)
    of_documents = RecordFile()
    for path in files:
        if _is_rr(path):
            if set(options.keep) - {"submission"}:
                raise InputError(
                    f"{path} is an RR file, whose only column to --keep is submission."
                )
            sources.append(RrSource(path, options))
            continue
        try:
            if document := _as_document(path, is_known, options, of_documents):
                sources.append(document)
                notices += document.notices
                continue
            table = open_rows(path, is_known, options.presplit)
            sample = table.first_rows(_ROWS_SAMPLED)
            if not sample and (len(files) > 1 or not table.schema.names):
                left_out.add(Reason.SIDE_FILE, str(path))
                continue
            source = _source_of(table, sample, options)
        except (EmptyFileError, NoReviewsError) as error:
            if path in required:
                raise
            skipped[path] = error
            left_out.add(Reason.SIDE_FILE, str(path))
            continue
        tables.append(table)
        for sheet in table.skipped_sheets:
            left_out.add(Reason.SHEET, f"sheet {sheet} of {path}")
        if source is None:
            place_of_notes = place_of_notes if of_notes else len(sources)
            of_notes.append(table)
        else:
            sources.append(source)
    if of_notes:
        sources.insert(place_of_notes, NoteSource(of_notes, options, left_out))
    if skipped and not sources:
        raise next(iter(skipped.values()))
    if skipped:
        notices.append(skipped_notice(list(skipped), "reviews or notes"))
    return sources, tables, notices


def shape_of(sources: Sequence[Source], options: ReadOptions) -> RecordShape:
    kept = pa.schema(
        (name, common_type([source.kept_type(name) for source in sources])) for name in options.keep
    )
    return RecordShape(options, any(source.threaded for source in sources), kept)


def numbered_records(
    sources: Sequence[Source], shape: RecordShape, left_out: Omissions | None = None
) -> Iterator[Record]:
    kinds = {field.name: field.type for field in shape.kept}
    records = (record for source in sources for record in source.records(left_out or Omissions()))
    for row, record in enumerate(records):
        values = {name: kept_value(record.kept.get(name), kind) for name, kind in kinds.items()}
        yield replace(record, row=row, kept=values)


def _as_document(
    path: Path, is_known: IsKnown, options: ReadOptions, kept: RecordFile
) -> DocumentSource | None:
    """None for a file of rows. Text that could be either is a table if it reads as one."""
    if is_document(path):
        document = DocumentSource(path, kept)
    elif may_be_document(path) and not _is_table(path, is_known, options):
        try:
            document = DocumentSource(path, kept)
        except InputError:
            return None  # the readers of rows say what is wrong with it
        if not document.holds_reviews and format_suffix(path) != ".md":
            return None
    else:
        return None
    if not document.holds_reviews:
        raise NoReviewsError(
            f"Found no reviewer's heading and no answer in {path}. If the reviews and the response "
            "are two files, give them to `mlmc check` with --response."
        )
    document.check_options(options)
    return document


def _is_table(path: Path, is_known: IsKnown, options: ReadOptions) -> bool:
    try:
        table = open_rows(path, is_known, options.presplit)
        if isinstance(table, DelimitedRows):
            _source_of(table, table.first_rows(_ROWS_SAMPLED), options)
    except InputError:
        return False
    return True


def _source_of(table: Rows, sample: Sequence[Row], options: ReadOptions) -> Source | None:
    """None for notes, which are read together with those of the other files."""
    if _is_flat(sample, options):
        return ReviewSource(table, options)
    column = reviews_column(sample)
    kinds = {note.kind for row in sample for note in notes_in(row)}
    if column and Kind.REVIEW not in kinds and not any(holds_notes(r.get(column)) for r in sample):
        _refuse_presplit(table, options)
        return PaperSource(table, column, options)
    if kinds:
        _check_note_options(table, options)
        return None
    if paper := _first_reviewed_paper(table, sample):
        return _source_of(table, [paper], options)
    try:
        return ReviewSource(table, options)
    except ColumnError as error:
        if any(map(holds_notes, table.rows())):
            _check_note_options(table, options)
            return None
        if any(_sides(row, options) for row in sample):
            raise
        bad = sample[0] if sample else None
        raise NoReviewsError(bad.problem if isinstance(bad, BadRow) else str(error)) from error


def _is_rr(path: Path) -> bool:
    try:
        return is_rr(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _is_flat(sample: Sequence[Row], options: ReadOptions) -> bool:
    """A row with both sides is a review, even if it still has the columns of its note."""
    for row in sample:
        texts = {name: cell for name, cell in row.items() if isinstance(cell, str | list)}
        if _sides(texts, options) == 2:
            own = {k: v for k, v in texts.items() if not (is_list_of_reviews(v) or holds_notes(v))}
            if _sides(own, options) == 2:
                return True
    return False


def _sides(row: Row, options: ReadOptions) -> int:
    """How many of a review and a rebuttal the row has, going by the names of its columns."""
    rebuttals = [plain_name(name) for name in options.rebuttal_columns] or REBUTTAL_NAMES
    reviews = [plain_name(name) for name in options.review_columns] or [*REVIEW_NAMES, "weaknesses"]
    filled = {
        plain_name(name)
        for name, cell in row.items()
        if is_filled(cell) and not isinstance(cell, int | float)
    }
    return sum(not filled.isdisjoint(names) for names in (reviews, rebuttals))


def _first_reviewed_paper(table: Rows, sample: Sequence[Row]) -> Row | None:
    """A table of papers may open with many that were withdrawn before review."""
    if not sample or any(
        row.get("reviews", "absent") not in (None, "", "[]", []) for row in sample
    ):
        return None
    return next((row for row in table.rows() if is_list_of_reviews(row.get("reviews"))), None)


def _check_note_options(table: Rows, options: ReadOptions) -> None:
    _refuse_presplit(table, options)
    if options.id_column or options.rebuttal_columns:
        raise InputError(
            f"{table.name} holds OpenReview notes, whose threads say which id and rebuttal a "
            "review has. Leave out --id-column and --rebuttal-column."
        )


def _refuse_presplit(table: Rows, options: ReadOptions) -> None:
    if options.presplit:
        raise InputError(
            f"{table.name} holds threads, not lists of sentences. Leave out --presplit."
        )

"""Tables with a review a row, among them what `mlmc convert` writes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pyarrow as pa

from mlmc.errors import InputError
from mlmc.readers.formats.cells import (
    PART_SEPARATOR,
    UNQUOTED_NA,
    CellError,
    as_label,
    as_sentences,
    as_text,
)
from mlmc.readers.formats.columns import (
    ColumnError,
    first_filled,
    listed,
    missing_column,
    named_column,
    plain_name,
    usual_column,
    usual_columns,
)
from mlmc.readers.formats.embedded import embedded_json
from mlmc.readers.formats.row import BadRow, Row, Rows
from mlmc.readers.omissions import Omissions
from mlmc.readers.openreview.forms import PROSE_FIELDS, asks_for_points, join_fields, prose_fields
from mlmc.readers.openreview.rating_change import RatingChange, rating_change
from mlmc.readers.record import OWN_PREFIX, LaterNote, ReadOptions, Record, Section

ID_NAMES = ("id", "review_id")
REVIEW_NAMES = (
    *("review", "reviews", "review_text", "review_content", "review_body", "main_review"),
    *("official_review", "peer_review", "reviewer_comment", "reviewer_comments"),
    *("review_comments", "referee_report", "reviewer_report", "referee_comments"),
)
REBUTTAL_NAMES = (
    *("rebuttal", "rebuttals", "rebuttal_text", "author_rebuttal", "authors_rebuttal"),
    *("response", "responses", "response_text", "author_response", "authors_response"),
    *("author_responses", "reply", "replies", "reply_text", "author_reply", "authors_reply"),
    *("response_to_reviewer", "response_to_reviewers", "author_comment", "author_comments"),
)
_LABELS = ("forum", "title", "rating", "permalink")
_SECTIONS = ("review_fields", "rebuttal_notes", "general_response_notes")
_DISCUSSION = (
    *("reviewer", "decision", "rating_change", "rebuttal_incomplete", "follow_up", "later_notes"),
)
_FURTHER_PART = re.compile(r"_?(?:(?:part_?)?\d+|cont|contd|continued)$")
_FLAGS = {"true": True, "false": False}


# The columns of one part of a text. Rows use one or another of them.
_Part = Sequence[str]


class ReviewSource:
    def __init__(self, table: Rows, options: ReadOptions) -> None:
        self._table, self._presplit = table, options.presplit
        options = _by_position(table, options)
        self._review = _review_parts(table, options.review_columns)
        self._rebuttal = _rebuttal_parts(table, options.rebuttal_columns)
        reviews, rebuttals = set(chain(*self._review)), set(chain(*self._rebuttal))
        if both := reviews & rebuttals:
            problem = f"Column '{min(both)}' of {table.name} is both the review and the rebuttal."
            option = "rebuttal_column" if options.rebuttal_columns else "review_column"
            raise ColumnError(f"{problem} Name another with ", option)
        self._ids = (
            usual_columns(table, ID_NAMES, "id_column")
            if options.id_column is None
            else [named_column(table, options.id_column, "id_column")]
        )
        self._kept = {name: named_column(table, name, "keep") for name in options.keep}
        names = {plain_name(name): name for name in table.schema.names}
        # Beside each review's own rebuttal, this is the one that was posted for the whole paper.
        general = names.get("author_rebuttal")
        if general and general not in rebuttals and not options.rebuttal_columns:
            names = {"general_response": general} | names if _holds_text(table, general) else names
        self.threaded = "general_response" in names and not options.presplit
        # Where the user chose other text, the stored sections do not describe it.
        own_text = not options.review_columns and not options.rebuttal_columns
        wanted = [*_LABELS, "metadata", *["general_response"] * self.threaded]
        self._optional = {n: names[n] for n in wanted + [*_SECTIONS] * own_text if n in names}
        for name in _DISCUSSION:
            column = names.get(OWN_PREFIX + name) or names.get(name)
            if column and column not in reviews | rebuttals:
                self._optional[name] = column
        used = {*reviews, *rebuttals, *self._ids, *self._optional.values()}
        self._columns = [*used, *self._kept.values()]
        self.unused_columns = [name for name in table.schema.names if name not in used]
        unread = [name for name in self.unused_columns if name not in self._kept.values()]
        if not options.review_columns:
            _notice_unread_text(table, unread, reviews, "review")
        if not options.rebuttal_columns:
            _notice_unread_text(table, unread, rebuttals, "rebuttal")

    def kept_type(self, name: str) -> pa.DataType:
        return self._table.schema.field(self._kept[name]).type

    def records(self, left_out: Omissions) -> Iterator[Record]:
        for row in self._table.rows(self._columns):
            if isinstance(row, BadRow):
                yield Record(error=row.as_error())
                continue
            cells = {name: _unless_na(row.get(column)) for name, column in self._optional.items()}
            labels: dict[str, Any] = {name: as_label(cells.get(name)) for name in _LABELS}
            labels["id"] = as_label(first_filled(row, self._ids))
            if not self._ids and isinstance(about := cells.get("metadata"), dict):
                labels["id"] = as_label(first_filled(about, ID_NAMES[::-1]))
                labels["forum"] = labels["forum"] or as_label(about.get("forum_id"))
            kept = {name: row.get(column) for name, column in self._kept.items()}
            record = Record(kept=kept, **labels, **_discussion(cells))
            try:
                yield self._with_text(record, row, cells)
            except CellError as error:
                yield replace(record, error=str(error))

    def _with_text(self, record: Record, row: Row, cells: Row) -> Record:
        reviews = [(part[0], first_filled(row, part)) for part in self._review]
        rebuttals = [(part[0], _unless_na(first_filled(row, part))) for part in self._rebuttal]
        if self._presplit:
            return replace(record, review=_sentences(reviews), rebuttal=_sentences(rebuttals))
        if len(reviews) > 1:
            text, fields = join_fields((n, as_text(_unless_na(cell), n)) for n, cell in reviews)
        else:
            text, fields = as_text(reviews[0][1], reviews[0][0]), ()
        parts = [as_text(cell, column) for column, cell in rebuttals]
        return replace(
            record,
            review=text,
            rebuttal=PART_SEPARATOR.join(filter(None, parts)) if any(parts) else parts[0],
            general_response=as_text(cells.get("general_response"), "general_response"),
            review_fields=fields or _sections(cells.get("review_fields")),
            rebuttal_notes=_sections(cells.get("rebuttal_notes")),
            general_response_notes=_sections(cells.get("general_response_notes")),
        )


def _by_position(table: Rows, options: ReadOptions) -> ReadOptions:
    """Columns with no names are taken to be an id if there are three, a review and a rebuttal."""
    names = table.schema.names
    if options.review_columns or options.rebuttal_columns or names not in (["0", "1"], [*"012"]):
        return options
    id_column = options.id_column or ("0" if len(names) == 3 else None)
    if id_column and any(" " in str(row.get(id_column)) for row in table.first_rows(32)):
        return options
    review, rebuttal = [name for name in names if name != id_column or len(names) == 2]
    table.notices.add(
        f"The columns of {table.name} have no names, so {review} was read as the review and "
        f"{rebuttal} as the rebuttal. Choose others with --review-column and --rebuttal-column."
    )
    return replace(
        options, id_column=id_column, review_columns=[review], rebuttal_columns=[rebuttal]
    )


def _review_parts(table: Rows, chosen: Sequence[str]) -> list[_Part]:
    if chosen:
        return [[named_column(table, name, "review_column")] for name in chosen]
    if {"row", "status", "review_first", "rebuttal_first"} <= set(table.schema.names):
        raise InputError(f"{table.name} holds findings, not reviews. Give the original input.")
    if columns := usual_columns(table, REVIEW_NAMES, "review_column"):
        return [columns]
    names = {plain_name(name): name for name in table.schema.names}
    form = [name for name in PROSE_FIELDS if name in names]
    form += sorted(
        name for name in names if name not in form and _is_form_field(table, names[name])
    )
    if any("weakness" in name for name in form):
        return [[names[name]] for name in form]
    if column := usual_column(table, ["review_sentences"], "review_column"):
        return [[column]]
    raise missing_column(table, "review", "review_column")


def _holds_text(table: Rows, column: str) -> bool:
    cells = (row.get(column) for row in table.rows([column]))
    return any(isinstance(cell, str) and " " in cell for cell in cells)


def _is_form_field(table: Rows, column: str) -> bool:
    """Whether it holds questions or weaknesses, and not a count of them or the like."""
    if not asks_for_points(plain_name(column)):
        return False
    forms = ({plain_name(column): row.get(column)} for row in table.rows([column]))
    return any(map(prose_fields, forms))


def _rebuttal_parts(table: Rows, chosen: Sequence[str]) -> list[_Part]:
    if chosen:
        return [[named_column(table, name, "rebuttal_column")] for name in chosen]
    for names in (REBUTTAL_NAMES, ["rebuttal_sentences"]):
        if columns := usual_columns(table, names, "rebuttal_column"):
            return [columns]
    raise missing_column(table, "rebuttal", "rebuttal_column")


def _notice_unread_text(table: Rows, unread: Sequence[str], read: set[str], side: str) -> None:
    """Name columns such as `rebuttal_2`, or `weaknesses` beside `review`, if they say more."""
    stems = {_FURTHER_PART.sub("", plain_name(name)) for name in read}
    likely = [
        name
        for name in unread
        if _FURTHER_PART.sub("", plain_name(name)) in stems
        or (side == "review" and asks_for_points(plain_name(name)))
    ]
    found: set[str] = set()
    for row in table.rows([*likely, *read]) if likely else ():
        text = " ".join(as_label(row.get(name)) or "" for name in read)
        cells = {name: cell.strip() for name in likely if isinstance(cell := row.get(name), str)}
        found.update(name for name, cell in cells.items() if " " in cell and cell not in text)
        if len(found) == len(likely):
            break
    if found:
        table.notices.add(
            f"{table.name}: the {side} is read from {listed(sorted(read))}, without the text in "
            f"{listed(sorted(found))}. To join columns, give --{side}-column for each."
        )


def _unless_na(cell: Any) -> Any:
    return None if cell is UNQUOTED_NA else cell


def _sentences(cells: Sequence[tuple[str, Any]]) -> Sequence[str]:
    return tuple(item for column, cell in cells for item in as_sentences(cell, column) or ())


def _discussion(cells: Row) -> dict[str, Any]:
    """A column of the user's own may have one of these names, and hold something else."""
    if cells.keys().isdisjoint(_DISCUSSION):
        return {}
    texts = {name: cell for name, cell in cells.items() if isinstance(cell, str) and cell.strip()}
    later = _later_notes(cells.get("later_notes"))
    if not later and "follow_up" in texts:
        later = (LaterNote(None, False, texts["follow_up"]),)
    change = texts.get("rating_change")
    if change not in tuple(RatingChange):
        change = rating_change(note.text for note in later if not note.by_authors)
    return {
        "reviewer": texts.get("reviewer"),
        "decision": texts.get("decision"),
        "rating_change": change,
        "rebuttal_incomplete": _FLAGS.get(str(cells.get("rebuttal_incomplete")).lower()),
        "later_notes": later,
    }


def _later_notes(cell: Any) -> tuple[LaterNote, ...]:
    try:
        return tuple(
            LaterNote(as_label(note["id"]), bool(note["by_authors"]), as_label(note["text"]) or "")
            for note in embedded_json(cell)
        )
    except (TypeError, KeyError):
        return ()


def _sections(cell: Any) -> tuple[Section, ...]:
    try:
        items = embedded_json(cell)
        return tuple(Section(as_label(s["name"]), int(s["start"]), int(s["end"])) for s in items)
    except (TypeError, KeyError, ValueError):
        return ()  # empty, or a column of the user's own that has the same name

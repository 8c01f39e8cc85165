"""Tables with a paper a row, whose reviews are nested in one cell."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from mlmc.readers.formats.cells import CellError, as_label, as_text, is_filled, is_sentence_object
from mlmc.readers.formats.columns import plain_name
from mlmc.readers.formats.embedded import embedded_json
from mlmc.readers.formats.row import BadRow, Row, Rows
from mlmc.readers.omissions import Omissions, Reason
from mlmc.readers.openreview.addressing import Addressees
from mlmc.readers.openreview.courtesies import says_more_in_title
from mlmc.readers.openreview.forms import count_unused, join_fields, prose_fields, rating_of
from mlmc.readers.openreview.kinds import Kind
from mlmc.readers.openreview.listings import invitations, signer, sort_listing
from mlmc.readers.openreview.note_fields import audience_of, field_audiences, form_of
from mlmc.readers.openreview.privacy import (
    Audience,
    Includes,
    is_authors_group,
    is_confidential,
    is_private_name,
    reviewer,
)
from mlmc.readers.openreview.threads import authors_of, permalink
from mlmc.readers.record import ReadOptions, Record, Section, join_sections
from mlmc.readers.review_tables import REBUTTAL_NAMES

_REVIEWS = re.compile(r"(?:\w+_)?(?<!meta_)reviews(?:_json)?|review")
_FORUM_NAMES = ("forum", "forum_id", "paper_id", "submission_id", "id")
_GENERAL_NAMES = (
    *("general_response", "global_response", "general_rebuttal", "global_rebuttal"),
    *("author_rebuttal", "authors_rebuttal", "author_response", "authors_response", "rebuttal"),
)
_BODY_NAMES = ("comment", "comments", "text", "content", "value", *REBUTTAL_NAMES)
_HOLDS_FIELDS = ("content", "review", "review_content")
_OPENREVIEW_ID = re.compile(r"(?=.*[A-Za-z])[\w-]{8,14}")


def reviews_column(rows: Sequence[Row]) -> str | None:
    """The column that holds lists of reviews, if these rows are papers."""
    for row in rows:
        for column, cell in row.items():
            if _REVIEWS.fullmatch(plain_name(column)) and is_list_of_reviews(cell):
                return column
    return None


def is_list_of_reviews(cell: Any) -> bool:
    items = embedded_json(cell)
    first = embedded_json(items[0]) if isinstance(items, list) and items else None
    return isinstance(first, dict) and not is_sentence_object(first)


class PaperSource:
    threaded = True

    def __init__(self, table: Rows, column: str, options: ReadOptions) -> None:
        self._table, self._column, self._options = table, column, options
        # Whether a review has a second field with text, which --rebuttal-column could name.
        self.has_spare_text = False

    def kept_type(self, name: str) -> pa.DataType:
        return pa.string()

    def records(self, left_out: Omissions) -> Iterator[Record]:
        for number, row in enumerate(self._table.rows()):
            place = f"row {number:,} of {self._table.name}"
            if isinstance(row, BadRow):
                left_out.add(Reason.JUNK_ROW, place)
                self._table.notices.add(f"{row.problem} It was skipped.")
                continue
            reviews = embedded_json(row.get(self._column))
            if is_filled(reviews):
                paper = _Paper(row, self._column, place, self._options, left_out)
                yield from paper.records(reviews if isinstance(reviews, list) else [reviews])
                self.has_spare_text |= paper.has_spare_text
            else:
                left_out.add(Reason.UNREVIEWED, place)


class _Paper:
    def __init__(
        self, row: Row, column: str, place: str, options: ReadOptions, left_out: Omissions
    ) -> None:
        self._column, self._place, self._options, self._left_out = column, place, options, left_out
        self._cells = cells = form_of(row)
        texts = {plain_name(k): v for k, v in row.items() if isinstance(v, str | list | dict)}
        self._general = next(filter(is_filled, map(texts.get, _GENERAL_NAMES)), None)
        self._common = Record(
            forum=as_label(_first(cells, _FORUM_NAMES)),
            title=as_label(_first(cells, ("title", "paper_title"))),
        )
        self._authors = authors_of(*map(embedded_json, map(cells.get, ("authors", "authorids"))))
        self._counted: set[str] = set()
        self.has_spare_text = False

    def records(self, listing: Sequence[Any]) -> Iterator[Record]:
        items = list(map(embedded_json, listing))
        forms = [_form(item) if isinstance(item, dict) else {} for item in items]
        verdicts = sort_listing(forms, self._authors if "authors" in self._cells else None)
        reviews = [place for place, each in enumerate(verdicts) if each is Kind.REVIEW]
        addressees = Addressees(signer(forms[place]) for place in reviews)
        replies: dict[int | None, list[Any]] = {}
        for place, verdict in enumerate(verdicts):
            if verdict is Kind.AUTHOR_COMMENT and reviews:
                named = addressees.named_by(as_label(forms[place].get("title")) or "")
                replies.setdefault(named, []).append(items[place])
            elif verdict is not Kind.REVIEW:
                reason = verdict if isinstance(verdict, Reason) else Reason.UNREVIEWED
                self._leave_out(reason, f"entry {place}")
        for number, place in enumerate(reviews):
            if isinstance(items[place], dict):
                own, to_all = replies.get(number, []), replies.get(None, [])
                yield self._record(items[place], f"entry {place}", own, to_all)
            else:
                error = f"Column '{self._column}' does not hold a valid list of reviews."
                yield replace(self._common, error=error)

    def _record(self, item: Row, owner: str, own: list[Any], to_all: list[Any]) -> Record:
        options, common = self._options, self._common
        form = self._visible(item, self._authors.include, owner)
        id_names = [options.id_column] if options.id_column else ["review_id", "id"]
        id = as_label(_first(form, id_names))
        values = {name: cell for name, cell in self._cells.items() if not is_private_name(name)}
        values |= form | {"title": common.title, "forum": common.forum}
        for name in map(plain_name, options.keep):
            if _may_hold_private(embedded_json(values.get(name))):
                del values[name]
        record = replace(
            common,
            id=id,
            rating=rating_of(form),
            kept={name: values.get(plain_name(name)) for name in options.keep},
            withheld=frozenset((self._cells | _form(item)).keys() - values.keys()),
        )
        if id and common.forum and all(map(_OPENREVIEW_ID.fullmatch, (id, common.forum))):
            record = replace(record, permalink=permalink(common.forum, id))
        chosen = [plain_name(name) for name in options.rebuttal_columns]
        chosen = chosen or [name for name in REBUTTAL_NAMES if name in form][:1]
        rest = {name: value for name, value in form.items() if name not in chosen}
        reader = signer(form)
        try:
            text, fields = join_fields(prose_fields(rest, options.review_columns))
            rebuttal, notes = self._joined([*map(form.get, chosen), own], reader, owner)
            general, general_notes = self._joined([self._general, to_all], reader, "the paper")
        except CellError as error:
            return replace(record, error=str(error))
        texts = (cell for name, cell in rest.items() if name not in ("title", "date", "other_keys"))
        self.has_spare_text |= sum(" " in str(cell) for cell in texts) > 1
        unused = {name: cell for name, cell in rest.items() if name not in id_names}
        count_unused(unused, fields, options, f"{owner} in {self._place}", self._left_out)
        return replace(
            record,
            review=text,
            rebuttal=rebuttal,
            general_response=general,
            review_fields=fields,
            rebuttal_notes=notes,
            general_response_notes=general_notes,
        )

    def _joined(
        self, cells: Sequence[Any], signature: str, owner: str
    ) -> tuple[str | None, Sequence[Section]]:
        """A reply is a string, an object, or a list of either, and any of these may be JSON."""
        parts = []
        for number, item in enumerate(item for cell in cells for item in _replies_in(cell)):
            name, form = f"reply {number} to {owner}", {"text": item}
            if isinstance(item, dict):
                if reason := _why_no_answer(_form(item), signature):
                    self._leave_out(reason, name)
                    continue
                form = self._visible(item, reviewer(signature), name)
            text = as_text(_first(form, _BODY_NAMES), "rebuttal") or ""
            if says_more_in_title(as_label(form.get("title")) or "", text):
                self._leave_out(Reason.TITLE, f"the title of {name}")
            if text.strip():
                parts.append((as_label(_first(form, ("id", "note_id"))), text))
        return join_sections(parts)

    def _visible(self, item: Row, reader: Includes, owner: str) -> Row:
        """The fields of a review or a reply that this reader may see."""
        audiences = field_audiences(item)
        for name, value in item.items():
            if isinstance(value, dict) and plain_name(name) in _HOLDS_FIELDS:
                audiences |= field_audiences(value)
        visible = {}
        for name, value in _form(item).items():
            if is_private_name(name) or not audiences.get(name, Audience()).admits(reader):
                self._leave_out(Reason.PRIVATE_FIELD, f"field {name} of {owner}")
            else:
                visible[name] = value
        return visible

    def _leave_out(self, reason: Reason, name: str) -> None:
        """The general response is read with each review, but what it lacks counts once."""
        if name not in self._counted:
            self._counted.add(name)
            self._left_out.add(reason, f"{name} in {self._place}")


def _may_hold_private(cell: Any) -> bool:
    """Whether --keep would copy a private note or field as part of a list or an object."""
    if isinstance(cell, list):
        return any(_may_hold_private(embedded_json(item)) for item in cell)
    if not isinstance(cell, dict):
        return False
    form = {plain_name(name): item for name, item in cell.items() if is_filled(item)}
    if is_confidential(invitations(form)) or not audience_of(form).admits(lambda _: False):
        return True
    return any(map(is_private_name, form)) or _may_hold_private(list(form.values()))


def _why_no_answer(reply: Row, signature: str) -> Reason | None:
    writer = signer({name: cell for name, cell in reply.items() if name != "reviewer"})
    if is_confidential(invitations(reply)):
        return Reason.CONFIDENTIAL_NOTE
    if not is_authors_group(writer) and re.search("reviewer|chair|editor", writer, re.IGNORECASE):
        return Reason.REVIEWER_COMMENT if "reviewer" in writer.lower() else Reason.OTHER_COMMENT
    return None if audience_of(reply).admits(reviewer(signature)) else Reason.HIDDEN_FROM_REVIEWER


def _replies_in(cell: Any) -> list[Any]:
    parsed = embedded_json(cell)
    items = parsed if isinstance(parsed, list) else [parsed]
    if isinstance(cell, str) and not all(isinstance(item, str | dict) for item in items):
        return [cell]  # text that happens to be JSON, such as "[1]"
    return items


def _form(item: Mapping[str, Any]) -> Row:
    """A review's fields, which may be one level down."""
    form = form_of({k: v for k, v in item.items() if not isinstance(v, dict) or "value" in v})
    for name, value in item.items():
        if isinstance(value, dict) and "value" not in value:
            holds_fields = plain_name(name) in _HOLDS_FIELDS
            form |= form_of(value) if holds_fields else {plain_name(name): [value]}
    return form


def _first(form: Mapping[str, Any], names: Sequence[str]) -> Any:
    return next((form[name] for name in map(plain_name, names) if name in form), None)

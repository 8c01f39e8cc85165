"""Finds the notes in a row of a dump, however deep a crawler has wrapped them."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from mlmc.readers.formats.cells import as_label
from mlmc.readers.formats.columns import plain_name
from mlmc.readers.formats.embedded import MAX_NESTING, embedded_json
from mlmc.readers.openreview.kinds import Kind, endings_of, reply_kind
from mlmc.readers.openreview.note_fields import (
    audience_of,
    field_audiences,
    fields_of,
    form_of,
    seconds,
    strings,
)
from mlmc.readers.openreview.notes import Note, Origin
from mlmc.readers.openreview.privacy import is_confidential

_ENVELOPE = {
    *("id", "forum", "replyto", "invitations", "signatures", "cdate", "tcdate", "mdate", "tmdate"),
    *("ddate", "tddate", "odate", "pdate", "readers", "writers", "nonreaders"),
}
_NO_NESTS = {*_ENVELOPE, "content"}
_NESTS = ("details", "replies", "direct_replies", "notes", "reviews", "children")
_OF_A_SUBMISSION = ("title", "authors", "authorids", "author_emails")


def holds_notes(value: Any) -> bool:
    return any(notes_in(value))


def notes_in(value: Any, forum: str | None = None, depth: int = 0) -> Iterator[Note]:
    """The note that a row is, and those nested in it."""
    value = embedded_json(value)
    if depth > MAX_NESTING:
        return
    if isinstance(value, list):
        for item in value:
            # Arrow gives the entries of a map as pairs.
            yield from notes_in(item[-1] if isinstance(item, tuple) else item, forum, depth + 1)
    elif isinstance(value, dict):
        yield from _notes_in_object(value, forum, depth)


def _notes_in_object(row: Mapping[str, Any], forum: str | None, depth: int) -> Iterator[Note]:
    row = _with_privacy_of_edit(row)
    fields = fields_of(row)
    id = as_label(fields.get("id")) or None
    forum = as_label(fields.get("forum")) or forum
    if id and _is_note(fields):
        note = _note(id, forum, fields, Origin.NOTE)
        nests = _nested(fields.items(), _NO_NESTS, note.forum, depth)
        if nests:
            note = _note(id, forum, _without(fields, nests), Origin.NOTE)
        if note.forum or note.replyto != id:
            yield note
        inner = [each for notes in nests.values() for each in notes]
        yield from _general_response(fields, inner)
        yield from inner
        return
    # Keys may be ids here, and two ids may have the same plain name.
    nests = _nested(row.items(), (), forum or id, depth)
    inner = [each for notes in nests.values() for each in notes]
    if inner and id and forum in (None, id):
        yield _note(id, forum, _without(fields, nests), Origin.WRAPPING)
    yield from _general_response(fields, inner)
    yield from inner


def _with_privacy_of_edit(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """An edit of API v2 holds a note, which may leave its invitation and readers to the edit."""
    note = embedded_json(row.get("note"))
    if not isinstance(note, dict) or not row.get("invitation") or not _is_note(note):
        return row
    inherited = {name: row.get(name) for name in ("readers", "nonreaders") if not note.get(name)}
    if not note.get("invitation") and not note.get("invitations"):
        inherited["invitation"] = row["invitation"]
    return {**row, "note": note | inherited}


def _nested(
    cells: Iterable[tuple[str, Any]], skipped: Container[str], forum: str | None, depth: int
) -> dict[str, list[Note]]:
    found = (
        (name, list(notes_in(cell, forum, depth + 1)))
        for name, cell in cells
        if name not in skipped and isinstance(cell, str | list | dict)
    )
    return {name: notes for name, notes in found if notes}


def _without(fields: Mapping[str, Any], nests: Iterable[str]) -> dict[str, Any]:
    """Empty the cells that hold other notes, so that --keep cannot copy a private one."""
    names = set(map(plain_name, nests)) - {"details", "direct_replies", "replies"}
    return {name: None if name in names else cell for name, cell in fields.items()}


def _is_note(fields: Mapping[str, Any]) -> bool:
    marks = len({"replyto", "invitations", "signatures"} & fields.keys())
    if isinstance(fields.get("content"), dict):
        return marks > 0
    # Content that is still a string here is an object that was cut off.
    return "replyto" in fields and marks > 1 and not isinstance(fields.get("content"), str)


def _note(id: str, forum: str | None, fields: Mapping[str, Any], origin: Origin) -> Note:
    rest = {k: v for k, v in fields.items() if k not in _ENVELOPE and k not in _NESTS}
    given = rest.pop("content", None)
    given = given if isinstance(given, dict) else rest
    content = form_of(given)
    # In API v1, a revision has an id of its own, and names the note that it revises.
    if referent := as_label(rest.get("referent")):
        id, origin = referent, origin if referent == id else Origin.REVISION
    replyto = as_label(fields.get("replyto")) or None
    signature = next(iter(strings(fields.get("signatures"))), "")
    endings = endings_of(strings(fields.get("invitations")))
    kind = reply_kind(signature, endings, content)
    if id == forum or (kind is not Kind.REVIEW and replyto is None and forum is None):
        kind = Kind.SUBMISSION
    if origin is Origin.WRAPPING:
        kind = Kind.SUBMISSION
    if kind is Kind.SUBMISSION:
        content = {name: content[name] for name in _OF_A_SUBMISSION if name in content}
    return Note(
        id=id,
        forum=forum or {Kind.SUBMISSION: id, Kind.REVIEW: replyto}.get(kind),
        replyto=replyto,
        kind=kind,
        origin=origin,
        signature=signature,
        created=seconds(fields.get("tcdate")) or seconds(fields.get("cdate")),
        modified=seconds(fields.get("tmdate")) or seconds(fields.get("mdate")),
        deleted=bool(seconds(fields.get("ddate"))),
        confidential=is_confidential(endings),
        audience=audience_of(fields),
        field_audiences=field_audiences(given),
        direct_replies_only=kind is Kind.SUBMISSION and _has_direct_replies_only(fields),
        content=content,
        columns={name: as_label(cell) for name, cell in rest.items()},
    )


def _has_direct_replies_only(fields: Mapping[str, Any]) -> bool:
    details = embedded_json(fields.get("details"))
    names = {*fields, *map(plain_name, details if isinstance(details, dict) else ())}
    return "direct_replies" in names and "replies" not in names


def _general_response(fields: Mapping[str, Any], inner: Sequence[Note]) -> Iterator[Note]:
    """The text of a paper's `author_rebuttal` column, beside its notes."""
    text = embedded_json(fields.get("author_rebuttal"))
    if inner and isinstance(text, str):
        forum = inner[0].forum
        yield Note(
            id=f"{forum}/author_rebuttal",
            forum=forum,
            replyto=forum,
            kind=Kind.AUTHOR_COMMENT,
            origin=Origin.WRAPPING,
            content={"rebuttal": text},
            columns={},
        )

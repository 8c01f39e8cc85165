"""The cells of a row under the names that OpenReview's API gives them, whatever the dump."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from mlmc.readers.formats.cells import as_label, is_filled, is_missing
from mlmc.readers.formats.columns import plain_name
from mlmc.readers.formats.embedded import embedded_json
from mlmc.readers.openreview.forms import PROSE_FIELDS, RATING_FIELDS, asks_for_points
from mlmc.readers.openreview.privacy import Audience, is_private_name

_ALIASES = {
    "reply_to": "replyto",
    "parent_id": "replyto",
    "replyto_id": "replyto",
    "forum_id": "forum",
    "invitation": "invitations",
    "type": "invitations",
    "signature": "signatures",
    "non_readers": "nonreaders",
    "created": "cdate",
    "paper_title": "forum_title",
    "review_openreview_id": "id",
    "replyto_openreview_id": "replyto",
    "paper_openreview_id": "forum",
}
# The heading that the website puts above a note, as in "Official Review by Reviewer_abcd".
_HEADING = re.compile(r"(.{1,60}?)(?: of .{1,300})?(?: by (.{1,80}))?")
# Converters from JSON to CSV give each item of a list a column, such as `readers/0`.
_LIST_ITEM = re.compile(
    r"((?:note_)?(?:(?:non_?)?readers|signatures|invitations)"
    r"|content_\w+_(?:value|(?:non)?readers)|content_author(?:s|ids))_\d+"
)
_FIELD_LINE = re.compile(r"^([a-z][\w,:/()'&?-]{0,120}):(?: |$)", re.MULTILINE)
_SHORT_FIELDS = {
    *("title", "comment", "rebuttal", "confidence", "soundness", "presentation", "contribution"),
    *("correctness", "pdf", "abstract", "decision", "metareview", "audience", *RATING_FIELDS),
}


def fields_of(row: Mapping[str, Any]) -> dict[str, Any]:
    """One name for each thing, with flattened `content.x.value` columns folded back."""
    fields: dict[str, Any] = {}
    content: dict[str, Any] = {}
    for column, given in _with_lists(row).items():
        (name, short), cell = _names(column), given if is_filled(given) else None
        if name.startswith("content_"):
            _fold(content, name.removeprefix("content_"), cell)
        elif name == "note_text":
            content |= _parse_text(as_label(cell) or "")
        elif fields.get(short) is None or (name.startswith("note_") and cell is not None):
            fields[short] = cell
    whole = embedded_json(fields.get("content"))
    if isinstance(whole, str) and not whole.lstrip().startswith(('{"', "{'")):
        whole = _parse_text(whole)
    if isinstance(whole, dict) or content:
        fields["content"] = (whole if isinstance(whole, dict) else {}) | content
    if "replyto" in fields and "content" in fields and "signatures" not in fields:
        _read_heading(fields)
    return fields


def form_of(content: Mapping[str, Any]) -> dict[str, Any]:
    """Plain names, and API v2's `{"value": x}` as x."""
    form = {}
    for name, value in content.items():
        inner = value.get("value") if isinstance(value, dict) else value
        if not is_missing(inner) and inner != "":
            form[plain_name(name)] = inner
    return form


def audience_of(fields: Mapping[str, Any]) -> Audience:
    return Audience(strings(fields.get("readers")), strings(fields.get("nonreaders")))


def field_audiences(content: Mapping[str, Any]) -> dict[str, Audience]:
    """Of the fields that have readers of their own."""
    return {
        plain_name(name): audience_of(cell)
        for name, cell in content.items()
        if isinstance(cell, dict) and (cell.get("readers") or cell.get("nonreaders"))
    }


def strings(cell: Any) -> tuple[str, ...]:
    """From a list, or from one that went through CSV as `['a', 'b']`, `c("a", "b")` or `a|b`."""
    if isinstance(cell, dict):
        cell = cell.get("value") or cell.get("values")
    if isinstance(cell, list):
        return tuple(item for item in cell if isinstance(item, str))
    items = re.split(r"^c\(|\"\)$|[\[\]'\",;|\n]", cell) if isinstance(cell, str) else []
    return tuple(name for item in items if (name := item.strip()) not in ("", "None", "nan"))


def seconds(cell: Any) -> float:
    """From seconds or finer since 1970, a time, or either as a string."""
    if isinstance(cell, datetime):
        return cell.replace(tzinfo=cell.tzinfo or UTC).timestamp()
    if cell is None:
        return 0
    text = as_label(cell) or "0"
    try:
        number = float(text)
    except ValueError:
        try:
            return seconds(datetime.fromisoformat(text))
        except ValueError:
            return 0
    for unit in (1, 1e3, 1e6, 1e9):
        if 0 < number / unit < 1e11:
            return number / unit
    return 0


@lru_cache(maxsize=4096)
def _names(column: str) -> tuple[str, str]:
    """A column's plain name, and what the API calls it."""
    name = plain_name(column)
    short = name.removeprefix("note_").removeprefix("details_")
    return name, _ALIASES.get(short, short)


def _with_lists(row: Mapping[str, Any]) -> Mapping[str, Any]:
    """With the columns that hold one item each put together again."""
    if not any(map(_list_of, row)):
        return row
    items = {column: name for column in row if (name := _list_of(column))}
    lists: dict[str, list[Any]] = {}
    for column, name in items.items():
        if is_filled(row[column]):
            lists.setdefault(name, []).append(row[column])
    rest = {k: cell for k, cell in row.items() if k not in items and plain_name(k) not in lists}
    return dict.fromkeys(items.values()) | rest | lists


@lru_cache(maxsize=4096)
def _list_of(column: str) -> str | None:
    match = _LIST_ITEM.fullmatch(plain_name(column))
    return match[1] if match else None


def _fold(content: dict[str, Any], name: str, cell: Any) -> None:
    stem, _, part = name.rpartition("_")
    if not stem or part not in ("value", "readers", "nonreaders"):
        stem, part = name, "value"
    # Flattened by one level only, a cell still holds `{"value": x}`.
    inner = embedded_json(cell)
    is_whole = isinstance(inner, dict) and ("value" in inner or "readers" in inner)
    if cell is not None or stem not in content:
        known = content.get(stem)
        content[stem] = (known if isinstance(known, dict) else {}) | (
            inner if is_whole else {part: cell}
        )


def _read_heading(fields: dict[str, Any]) -> None:
    """Tables that were made from the website have a writer and a heading, and no invitation."""
    if "writer" not in fields:
        return
    heading = _HEADING.fullmatch(as_label(fields.get("title")) or "")
    writer = as_label(fields["writer"]) or ""
    is_name = len(writer) < 200 and not writer.startswith("{")
    fields["signatures"] = (writer if is_name else "") or (heading and heading[2])
    if heading and heading[1].endswith(("Review", "Comment", "Response", "Rebuttal", "Decision")):
        fields.setdefault("invitations", heading[1])
    fields.setdefault("cdate", fields.get("time"))


def _parse_text(text: str) -> dict[str, str]:
    """Dumps with one text column write the fields into it as `name: value` lines."""
    form: dict[str, str] = {}
    name, start = "text", 0
    for match in _FIELD_LINE.finditer(text):
        found = plain_name(match[1])
        is_private = is_private_name(found) and "_" in found
        known = found in _SHORT_FIELDS or found in PROSE_FIELDS
        # A comment is its note's last text, and may well quote the review's field names.
        in_comment = name in ("comment", "rebuttal") and found not in ("title", "pdf")
        is_form_question = found.count("_") >= 2 or found == "experience_assessment"
        is_field = known or is_form_question or ("_" in found and asks_for_points(found))
        if (is_private or (is_field and not in_comment)) and found not in (*form, name):
            form[name] = text[start : match.start()].strip()
            name, start = found, match.end()
    form[name] = text[start:].strip()
    return form

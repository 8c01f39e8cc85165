"""One cell of a table, whatever it holds, as text."""

import json
import math
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from mlmc.readers.formats.embedded import embedded_json

PART_SEPARATOR = "\n\n"

_MAY_BE_EMPTY = (str, bytes, list)
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Unquoted(str):
    pass


# How R writes a missing value, in a file that does not show whether R wrote it. It is the text "NA"
# to all but `is_filled`.
UNQUOTED_NA = _Unquoted("NA")


class CellError(ValueError):
    """A cell is not text. Its row becomes an `error` row and costs no other."""


def is_missing(cell: Any) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def is_filled(cell: Any) -> bool:
    if isinstance(cell, _MAY_BE_EMPTY):
        return bool(cell) and cell is not UNQUOTED_NA
    return not is_missing(cell)


def characters_in(value: Any) -> int:
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, dict):
        return sum(map(characters_in, value.values()))
    return sum(map(characters_in, value)) if isinstance(value, list | tuple) else 0


def as_label(cell: Any) -> str | None:
    """An id, a rating or the like, as a string."""
    if type(cell) is str:  # by far the most common
        return _storable(cell)
    if is_missing(cell):
        return None
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, pa.Scalar):  # a value that Python has no type for
        return pa.array([cell], cell.type).to_string(skip_new_lines=True)[1:-1]
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))  # pandas turns whole numbers into floats when one is missing
    if isinstance(cell, dict | list):
        return _storable(json.dumps(cell, ensure_ascii=False, default=str))
    return _storable(str(cell))


def as_text(cell: Any, column: str) -> str | None:
    """A string, a list of parts joined with blank lines, or a list of sentence objects."""
    if isinstance(cell, list) and cell and all(map(is_sentence_object, cell)):
        pieces = (item["text"] + (as_label(item.get("suffix")) or " ") for item in cell)
        return _storable("".join(pieces).rstrip())
    if isinstance(cell, list):
        if any(isinstance(part, dict) for part in cell):
            raise CellError(
                f"The lists in column '{column}' must hold strings, or objects that each have "
                "'text' and 'sentence_index'."
            )
        parts = (_string(part, column) for part in cell)
        return PART_SEPARATOR.join(part for part in parts if part)
    return _string(cell, column)


def as_sentences(cell: Any, column: str) -> Sequence[str] | None:
    if is_missing(cell) or cell == "":
        return None
    items = embedded_json(cell)
    if not isinstance(items, list):
        raise CellError(f"With --presplit, column '{column}' must hold lists of sentences.")
    texts = (item["text"] if is_sentence_object(item) else item for item in items)
    return tuple(_string(text, column) or "" for text in texts)


def is_sentence_object(item: Any) -> bool:
    """As in `{"sentence_index": 0, "text": "Too short.", "suffix": "\\n"}`."""
    if not isinstance(item, dict) or not isinstance(item.get("text"), str):
        return False
    return "suffix" in item or any("sentence" in key for key in item)


def _string(cell: Any, column: str) -> str | None:
    if isinstance(cell, str):
        return "NA" if cell is UNQUOTED_NA else _storable(cell)
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError as error:
            raise CellError(f"Column '{column}' holds bytes that are not UTF-8.") from error
    if is_missing(cell):
        return None
    raise CellError(f"Column '{column}' holds a value of type {type(cell).__name__}, not text.")


def _storable(text: str) -> str:
    """JSON can spell half a surrogate pair and Parquet cannot. One for one keeps the offsets."""
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text

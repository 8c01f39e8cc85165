"""The rows of a JSON or JSON Lines file. How they are laid out is decided once, for the file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import Any

import pyarrow as pa

from mlmc.errors import InputError
from mlmc.files import format_suffix
from mlmc.readers.formats.cells import is_missing
from mlmc.readers.formats.json_scanner import WRAPPERS, Scanner
from mlmc.readers.formats.row import BadRow, FileRows, IsKnown, Row
from mlmc.readers.formats.text_file import TextFile

_ID = re.compile(r"(?i:(?:^|[\W_])id$)|[a-z]I[dD]$")


class _Layout(Enum):
    """The names in brackets are those of `orient` in pandas."""

    OBJECTS = auto()  # an object is a row (records)
    WRAPPED = auto()  # {"data": [rows]} (table)
    KEYED = auto()  # {key: a row, or a list of rows} (index)
    COLUMNS = auto()  # {name: [cells]}, or {name: {key: cell}} (columns)
    SPLIT = auto()  # {"columns": [names], "data": [[cells]]} (split)
    LISTS = auto()  # [[cells]], perhaps below a header (values)


class JsonRows(FileRows):
    def __init__(self, file: TextFile, is_known: IsKnown, cells_are_lists: bool = False) -> None:
        super().__init__(file.path)
        self._file, self._is_known, self._cells_are_lists = file, is_known, cells_are_lists
        self._layout = self._decide_layout()

    @cached_property
    def schema(self) -> pa.Schema:
        """A column is a number or a Boolean only if it always is."""
        kinds: dict[str, set[type]] = {}
        for row in self.rows():
            for name, cell in row.items():
                seen = kinds.setdefault(name, set())
                if not is_missing(cell):
                    seen.add(str if isinstance(cell, int) and abs(cell) > 2**53 else type(cell))
        return pa.schema(
            (name.encode(errors="replace").decode(), _json_type(seen))
            for name, seen in kinds.items()
        )

    def _rows(self, columns: Sequence[str] | None) -> Iterator[Row]:
        with self._file.open() as stream:
            scanner = Scanner(stream, self.name)
            values = scanner.values(wrapped=self._layout is _Layout.WRAPPED)
            if self._layout is _Layout.LISTS:
                values = self._named_lists(values)
            spellings = _Spellings()
            for row in (row for value in values for row in self._rows_in(value)):
                if isinstance(row, BadRow):
                    yield row
                elif isinstance(row, dict):
                    yield spellings.unified(row)
                else:
                    yield scanner.bad_row("holds a bare value where an object should be")

    def _decide_layout(self) -> _Layout:
        with self._file.open() as stream:
            scanner = Scanner(stream, self.name)
            in_array, outline = scanner.opens_array(), scanner.wrapper_outline()
        if outline and self._wrapped_rows(outline):
            return _Layout.WRAPPED
        with self._file.open() as stream:
            values = Scanner(stream, self.name).values(wrapped=False)
            sample = list(islice((v for v in values if v and not isinstance(v, BadRow)), 2))
        first = sample[0] if sample else None
        if isinstance(first, list):
            is_cells = any(isinstance(cell, str | int | float) for cell in first)
            return _Layout.LISTS if is_cells else _Layout.OBJECTS
        if not isinstance(first, dict):
            return _Layout.OBJECTS
        if _is_split(first):
            return _Layout.SPLIT
        if self._wrapped_rows(first) is not None:
            return _Layout.WRAPPED
        if len(sample) == 1 and not in_array and self._is_columns(first):
            return _Layout.COLUMNS
        return _Layout.KEYED if self._is_keyed(first) else _Layout.OBJECTS

    def _rows_in(self, value: Any) -> Iterator[Any]:
        if isinstance(value, list):
            yield from (row for item in value for row in self._rows_in(item))
        elif isinstance(value, BadRow) or not isinstance(value, dict):
            yield from () if value is None else (value,)
        elif self._layout is _Layout.SPLIT and _is_split(value):
            rows = [self._named(list(map(str, value["columns"])), each) for each in value["data"]]
            keys = value.get("index")
            if isinstance(keys, list) and len(keys) == len(rows):
                yield from _with_keys(list(zip(map(str, keys), rows, strict=True)))
            else:
                yield from rows
        elif self._layout is _Layout.COLUMNS:
            yield from _transposed(value)
        elif self._layout is _Layout.KEYED and self._is_keyed(value):
            yield from _with_keys([item for item in value.items() if isinstance(item[1], dict)])
            yield from (row for item in value.values() if isinstance(item, list) for row in item)
        elif self._layout is _Layout.WRAPPED and (inner := self._wrapped_rows(value)) is not None:
            yield from self._rows_in(inner)
        elif value:
            yield value

    def _wrapped_rows(self, value: Row) -> list[Any] | None:
        """The rows of an object that holds rows and nothing else of interest."""
        name = next((name for name in WRAPPERS if _is_objects(value.get(name))), None)
        name = name or ("notes" if value.get("notes") == [] else None)
        rest = {key: item for key, item in value.items() if key != name}
        if name is None or {"id", "review", "reviews"} & rest.keys() or self._holds_row(rest):
            return None
        return list(value[name])

    def _holds_row(self, value: Any) -> bool:
        if isinstance(value, dict):
            return sum(map(self._is_known, value)) > 1 or any(map(self._holds_row, value.values()))
        return isinstance(value, list) and any(map(self._holds_row, value))

    def _is_keyed(self, value: Row) -> bool:
        are_rows = all(isinstance(item, dict) for item in value.values())
        are_lists = all(item == [] or _is_objects(item) for item in value.values())
        return (are_rows or are_lists) and not any(map(self._is_known, value))

    def _is_columns(self, value: Row) -> bool:
        columns = list(value.values())
        known = [column for name, column in value.items() if self._is_known(name)]
        if all(isinstance(column, dict) for column in columns):
            keys = columns[0].keys()
            same = all(column.keys() == keys for column in columns)
            return bool(known) and same and not any(map(self._is_known, keys))
        if not all(isinstance(column, list) for column in columns):
            return False
        if all(map(_is_objects, known)):
            return False
        has_ids, lengths = any(map(_ID.search, value)), set(map(len, columns))
        if has_ids and len(lengths) > 1:
            raise InputError(f"{self.name} holds columns of different lengths. Save it again.")
        if has_ids or len(lengths) > 1:
            return has_ids
        # With no ids, the lists could also be the parts or the sentences of a single row.
        if self._cells_are_lists or format_suffix(self.path) in (".jsonl", ".ndjson"):
            return any(isinstance(cell, list) for column in known for cell in column)
        if lengths != {1}:
            self.notices.add(
                f"{self.name} holds lists of the same length, which were read as columns. If they "
                "are the parts of one row, put the object in square brackets."
            )
        return True

    def _named_lists(self, values: Iterable[Any]) -> Iterator[Any]:
        """Without a header, the columns are called 0, 1 and so on."""
        names = None
        for cells in values:
            if names is None and isinstance(cells, list):
                if sum(isinstance(cell, str) and self._is_known(cell[:200]) for cell in cells) > 1:
                    names = list(map(str, cells))
                    continue
                names = list(map(str, range(len(cells))))
            yield self._named(names, cells) if names and isinstance(cells, list) else cells

    def _named(self, names: Sequence[str], cells: Any) -> Row:
        if not isinstance(cells, list) or len(cells) != len(names):
            return BadRow(f"{self.name} has a row that is not a list of {len(names)} cells.")
        return dict(zip(names, cells, strict=True))


class _Spellings:
    """Gives a key the spelling that it first had, unless a row has both."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._unchanged: set[str] = set()  # keys that are known to keep their spelling

    def unified(self, row: Row) -> Row:
        if row.keys() <= self._unchanged:
            return row
        unified = {}
        for key, cell in row.items():
            if key not in self._names:
                self._names[key] = self._first.setdefault(re.sub(r"[\s_]", "", key.lower()), key)
            if self._names[key] in row or self._names[key] in unified:
                self._names[key] = key
            unified[self._names[key]] = cell
            if self._names[key] == key:
                self._unchanged.add(key)
        return unified


def _is_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _is_split(value: Row) -> bool:
    names, rows = value.get("columns"), value.get("data")
    is_table = isinstance(rows, list) and all(isinstance(cells, list) for cells in rows)
    return is_table and isinstance(names, list) and value.keys() <= {"columns", "data", "index"}


def _transposed(columns: Row) -> Iterator[Row]:
    first = next(iter(columns.values()))
    keys = list(first) if isinstance(first, dict) else range(len(first))
    return _with_keys([(str(k), {name: cells[k] for name, cells in columns.items()}) for k in keys])


def _with_keys(rows: Sequence[tuple[str, Row]]) -> Iterator[Row]:
    """A row's key is its id, unless it has one or the keys only count the rows."""
    are_ids = not all(key.isdigit() and len(key) < 19 and key == str(int(key)) for key, _ in rows)
    for key, row in rows:
        yield {"id": key} | row if are_ids and row and not any(map(_ID.search, row)) else row


def _json_type(kinds: set[type]) -> pa.DataType:
    if kinds == {bool}:
        return pa.bool_()
    if kinds == {int}:
        return pa.int64()
    return pa.float64() if kinds and kinds <= {int, float} else pa.string()

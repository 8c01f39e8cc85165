"""Finds columns by name, in any case and spelling, and carries `--keep` columns along."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

import pyarrow as pa

from mlmc.errors import InputError
from mlmc.readers.formats.cells import as_label, is_filled, is_missing
from mlmc.readers.formats.row import Row, Rows

_NAMES_SHOWN = 40


class ColumnError(InputError):
    """A column cannot be found. The message names the `option` that would choose it."""

    def __init__(self, before: str, option: str, after: str = ".") -> None:
        super().__init__(f"{before}--{option.replace('_', '-')}{after}")
        self.with_keyword = f"{before}{option}={after}"  # the message for the Python API


class MissingColumnError(ColumnError):
    """The table has no such column, as opposed to several."""


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """`author_response` for "Author Response", "authorResponse" and "Author's response:"."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"['’]s\b", "", words)))


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:_NAMES_SHOWN] + ["..."] * (len(shown) > _NAMES_SHOWN)) or "none"


def named_column(table: Rows, name: str, option: str) -> str:
    """The column that the user named with `option`."""
    names = table.schema.names
    found = [column for column in names if column == name] or _spelled(table, [plain_name(name)])
    if not found:
        problem = f"{table.name} has no column '{name}' ("
        raise MissingColumnError(problem, option, f"). Its columns are: {listed(names)}.")
    return _only(table, found, option)


def usual_column(table: Rows, names: Sequence[str], option: str) -> str | None:
    """The column called `names[0]`, or failing that by one of the other names."""
    exact = [column for column in table.schema.names if column == names[0]]
    found = exact or _spelled(table, names[:1]) or _spelled(table, names[1:])
    return _only(table, found, option) if found else None


def usual_columns(table: Rows, names: Sequence[str], option: str) -> list[str]:
    """As `usual_column`, with the others that rows use in its place, as joined files do."""
    found = _spelled(table, names)
    if len(found) < 2 or len(set(found)) < len(found):
        return list(filter(None, [usual_column(table, names, option)]))
    fillings = {
        frozenset(name for name in found if is_filled(row.get(name))) for row in table.rows(found)
    }
    is_decided = names[0] in found or len(_spelled(table, names[:1])) == 1
    if is_decided or any(len(filled) > 1 for filled in fillings):
        first = usual_column(table, names, option) or found[0]
    else:
        first = found[0]
    alone = [
        name for name in found if {each for each in fillings if name in each} == {frozenset([name])}
    ]
    others = [name for name in alone if name != first]
    if others:
        table.notices.add(
            f"{table.name}: rows with no {first!r} have {listed(others)}, which is read in its "
            f"place. To read one column only, name it with --{option.replace('_', '-')}."
        )
    return [first, *others]


def first_filled(row: Row, columns: Sequence[str]) -> Any:
    cells = [row.get(column) for column in columns]
    return next(filter(is_filled, cells), cells[0] if cells else None)


def missing_column(table: Rows, what: str, option: str) -> InputError:
    return MissingColumnError(
        f"{table.name} has no '{what}' column. Its columns are: {listed(table.schema.names)}. "
        "Name the right one with ",
        option,
    )


def common_type(kinds: Collection[pa.DataType]) -> pa.DataType:
    """The type of a kept column that several files have."""
    distinct = set(kinds)
    if distinct == {pa.int64(), pa.float64()}:
        return pa.float64()
    return distinct.pop() if len(distinct) == 1 else pa.string()


def kept_value(cell: Any, kind: pa.DataType) -> Any:
    if kind == pa.string():
        return as_label(cell)
    return None if is_missing(cell) and not pa.types.is_floating(kind) else cell


def free_name(name: str, taken: Collection[str], prefix: str = "input_") -> str:
    """A name that hides none of `taken`, even from tools that ignore case."""
    while name.casefold() in taken:
        name = prefix + name
    return name


def _spelled(table: Rows, names: Sequence[str]) -> list[str]:
    squeezed = {name.replace("_", "") for name in names}
    return [name for name in table.schema.names if plain_name(name).replace("_", "") in squeezed]


def _only(table: Rows, found: Sequence[str], option: str) -> str:
    if len(found) == 1:
        return found[0]
    problem = f"{table.name} has several columns that could be meant: {listed(found)}."
    if len(set(found)) == 1:
        raise InputError(f"{problem} Rename one of them.")
    raise ColumnError(f"{problem} Choose one with ", option)

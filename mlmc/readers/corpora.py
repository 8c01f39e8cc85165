"""Tells apart the kinds of file that `mlmc train` and `mlmc evaluate` take."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from enum import Enum, auto
from pathlib import Path

from mlmc.readers.formats.rows import Row, open_rows
from mlmc.readers.rr import is_meant_as_rr

_ROWS_SAMPLED = 20


class Corpus(Enum):
    RR = auto()
    ANNOTATED = auto()
    LETTERS = auto()
    DISAPERE = auto()
    UNLABELLED = auto()  # anything else that `mlmc batch` reads


_COLUMNS = {
    Corpus.ANNOTATED: {"review", "points"},
    Corpus.LETTERS: {"letter", "response"},
    Corpus.DISAPERE: {"review", "rebuttal", "requests", "links"},
}


def corpus_of(path: Path) -> Corpus:
    if is_meant_as_rr(path):
        return Corpus.RR
    if path.is_file():
        # A table of unlabelled reviews may have a column of the same name, but not of lists.
        for row in open_rows(path, lambda _: False).first_rows(_ROWS_SAMPLED):
            for corpus, names in _COLUMNS.items():
                labels = names - {"review", "rebuttal"}
                if names <= row.keys() and all(isinstance(row[name], list) for name in labels):
                    return corpus
            # Its reader names the misspelt key. Taken as unlabelled, it would lose its labels.
            if any(_holds_points(row[name]) for name in keys_like("points", row)):
                return Corpus.ANNOTATED
    return Corpus.UNLABELLED


def corpus_rows(path: Path) -> Iterator[Row]:
    return open_rows(path, lambda _: False).rows()


def keys_like(wanted: str, keys: Iterable[str]) -> list[str]:
    """Those that are `wanted` or nearly so, the nearest first."""
    spelt = {key.strip().casefold(): key for key in keys}
    return [spelt[near] for near in get_close_matches(wanted, spelt, cutoff=0.65)]


def _holds_points(cell: object) -> bool:
    return isinstance(cell, list) and any(isinstance(p, dict) and "answers" in p for p in cell)

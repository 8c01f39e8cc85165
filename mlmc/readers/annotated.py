"""Reviews that are labelled by character offsets. docs/training.md describes the format."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from mlmc.errors import InputError
from mlmc.readers.corpora import corpus_rows, keys_like
from mlmc.readers.formats.columns import listed
from mlmc.readers.formats.row import BadRow
from mlmc.text.annotated import AnnotatedReview, GoldAnswer, GoldPoint, Offsets
from mlmc.text.categories import ACTIONS, KINDS

_KEYS = {"id", "forum", "review", "rebuttal", "points", "start", "end", "kind", "answers", "action"}


class _LabelError(ValueError):
    """One review's labels are wrong. `read_annotated` adds the file and the row."""


def read_annotated(path: Path) -> list[AnnotatedReview]:
    reviews = []
    for number, row in enumerate(corpus_rows(path), start=1):
        if isinstance(row, BadRow):
            raise InputError(row.problem)
        try:
            reviews.append(_review(row, f"{path.name}-{number}"))
        except _LabelError as error:
            name = f" ({row['id']})" if row.get("id") else ""
            raise InputError(f"{path}, review {number:,}{name}: {error}") from error
    return reviews


def _review(row: dict[str, Any], default_id: str) -> AnnotatedReview:
    _require(row, "it", "review", "points")
    if "rebuttal" not in row:
        _refuse_misspelt(row, "rebuttal", lambda value: isinstance(value, str) and " " in value)
    review, rebuttal = row.get("review"), row.get("rebuttal") or ""
    if not isinstance(review, str) or not isinstance(rebuttal, str):
        raise _LabelError("'review' must be a string, and 'rebuttal' a string or null.")
    points = [
        GoldPoint(
            _offsets(point, review, "review"),
            _category(point, "kind", KINDS),
            [
                GoldAnswer(
                    _offsets(answer, rebuttal, "rebuttal"), _category(answer, "action", ACTIONS)
                )
                for answer in _objects(point, "answers")
            ],
        )
        for point in _objects(row, "points")
    ]
    id = str(row.get("id") or default_id)
    points.sort(key=lambda point: point.offsets)
    result = AnnotatedReview(id, str(row.get("forum") or id), review, rebuttal, points)
    _refuse_overlap([point.offsets for point in points], "Points must not overlap.")
    _refuse_overlap(
        [answer.offsets for answer in result.answers],
        "Answers must not overlap. For one that serves several points, repeat the same offsets.",
    )
    return result


def _require(holder: dict[str, Any], what: str, *keys: str) -> None:
    for key in (key for key in keys if holder.get(key) is None):
        _refuse_misspelt(holder, key, lambda value: value is not None)
        if key not in holder:
            raise _LabelError(f"{what} has no '{key}'. Its keys are: {listed(holder)}.")


def _refuse_misspelt(holder: dict[str, Any], key: str, fits: Callable[[Any], bool]) -> None:
    """Keys of the user's own are allowed, unless one looks like the missing `key` and `fits` it."""
    if holder.get(key) is None:
        for near in keys_like(key, holder.keys() - _KEYS):
            if fits(holder[near]):
                raise _LabelError(f"the key {near!r} is not known. If you mean '{key}', rename it.")


def _objects(holder: dict[str, Any], key: str) -> list[dict[str, Any]]:
    items = holder[key]
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise _LabelError(f"'{key}' must be a list of objects. Write [] if there are none.")
    for item in items:
        _require(item, f"one of the {key}", "start", "end", *["answers"] * (key == "points"))
    return items


def _offsets(span: dict[str, Any], text: str, side: str) -> Offsets:
    start, end = span.get("start"), span.get("end")
    if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(text):
        raise _LabelError(
            f"start {start!r} and end {end!r} are not a span of the {side}, which has "
            f"{len(text):,} characters. Offsets count code points from 0, and the end is exclusive."
        )
    piece = text[start:end]
    if piece.isspace():
        raise _LabelError(f"the span from {start} to {end} of the {side} is only white space.")
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def _category(span: dict[str, Any], key: str, options: Sequence[str]) -> Any:
    _refuse_misspelt(span, key, options.__contains__)
    if (value := span.get(key)) is not None and value not in options:
        raise _LabelError(f"the {key} {value!r} is not one of {', '.join(options)}.")
    return value


def _refuse_overlap(spans: Sequence[Offsets], rule: str) -> None:
    for one, other in pairwise(spans):
        if other[0] < one[1]:
            raise _LabelError(f"the spans {one} and {other} overlap. {rule}")

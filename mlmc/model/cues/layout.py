"""Cues from how a passage is laid out: lines, lists, quotes, sections and punctuation.

A passage has so few sentences that NumPy's cost for each call would outweigh the arithmetic, so
the sentences of many passages are put end to end, and their cues are computed together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from mlmc.model.cues.markers import (
    ENDINGS,
    MARKS,
    NO_SECTION,
    OPENING_LENGTH,
    PLAIN_OPENING,
    SECTIONS,
    Opening,
    ending_of,
    opening_of,
    section_of,
)
from mlmc.model.cues.names import LAYOUT_CUES
from mlmc.text.passage import Passage
from mlmc.text.sentences import is_bare_marker, line_breaks_in

Named = dict[str, np.ndarray]

_ROW_OF = {name: row for row, name in enumerate(LAYOUT_CUES)}


@dataclass(frozen=True, slots=True)
class Layout:
    """Each array has one value for each sentence."""

    cues: np.ndarray  # [cues, sentences], in the order of `LAYOUT_CUES`
    line: np.ndarray  # which line it is on, from 0
    number: np.ndarray  # the list number that it stands under, or 0
    ordinal: np.ndarray  # which item of its section it stands under, numbered or not, or 0
    section: np.ndarray
    sentences: list[str]

    def cue(self, name: str) -> np.ndarray:
        return self.cues[_ROW_OF[name]]

    def holds(self, name: str) -> np.ndarray:
        return self.cue(name) > 0


def layout_of(passage: Passage) -> Layout:
    return layouts_of([passage])[0]


def layouts_of(passages: Sequence[Passage]) -> list[Layout]:
    """Every passage must have a sentence."""
    sentences = [passage.sentences for passage in passages]
    texts = list(chain.from_iterable(sentences))
    gaps = list(chain.from_iterable(passage.gaps for passage in passages))
    sizes = np.array([len(each) for each in sentences])
    cues, *places = _joined_layout(_openings(texts), _shapes(texts, gaps), sizes)
    table = np.array([cues[name] for name in LAYOUT_CUES], np.float32)
    layouts = []
    for (start, end), own in zip(pairwise([0, *np.cumsum(sizes)]), sentences, strict=True):
        line, number, ordinal, section = (each[start:end].copy() for each in places)
        cues_of_passage = table[:, start:end].copy()
        layouts.append(Layout(cues_of_passage, line - line[0], number, ordinal, section, own))
    return layouts


def _joined_layout(
    opening: Named, shape: Named, sizes: np.ndarray
) -> tuple[Named, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The cues, line, number, ordinal and section. Nothing carries over to the next passage."""
    passage = np.repeat(np.arange(len(sizes)), sizes)
    index, count = np.arange(len(passage)), sizes[passage]
    place = index - (np.cumsum(sizes) - sizes)[passage]
    is_first = place == 0
    endings = {f"ends_with_{name}": shape["ending"] == n for n, name in enumerate(ENDINGS)}

    # Sentences that were given as a list may have lost the break after a line with no full stop.
    after_open_ending = previous(endings["ends_with_nothing"] | endings["ends_with_colon"])
    starts_line = (shape["breaks"] > 0) | after_open_ending | is_first
    starts_paragraph = (shape["breaks"] > 1) | is_first
    line = np.cumsum(starts_line) - 1
    line_start = np.flatnonzero(starts_line)[line]
    line_length = np.bincount(line)[line]

    is_numbered = (opening["number"] > 0) & starts_line & (opening["citation"] == 0)
    is_heading = (shape["heading"] != NO_SECTION) & starts_line & (line_length == 1) & ~is_numbered
    number = carried(opening["number"] * is_numbered, is_numbered | is_heading | is_first, 0)
    is_labelled = (opening["section"] != NO_SECTION) & starts_line
    heading = np.where(is_heading, shape["heading"], NO_SECTION)
    named_section = np.where(is_labelled, opening["section"], heading)
    section = carried(named_section, is_labelled | is_heading | is_first, NO_SECTION)
    is_item = starts_line & (is_numbered | (opening["bullet"] > 0)) & (shape["indented"] == 0)
    items = np.cumsum(is_item)
    ordinal = items - carried(items - (is_item & ~is_heading), is_heading | is_first, 0)

    def open_within_line(marks: np.ndarray) -> np.ndarray:
        before = np.cumsum(marks) - marks
        return (before - before[line_start]) % 2

    def share_of_lines(marked: np.ndarray) -> np.ndarray:
        shares = np.bincount(passage, marked * starts_line) / np.bincount(passage, starts_line)
        return np.sqrt(shares)[passage]

    cues = endings | {f"in_{name}": section == n for n, name in enumerate(SECTIONS)}
    for mark in MARKS:
        of_line = opening[mark][line_start]
        cues |= {
            f"opens_with_{mark}": opening[mark],
            f"line_opens_with_{mark}": of_line,
            f"previous_line_opens_with_{mark}": of_line[line_start - 1] * ~is_first[line_start],
            f"share_of_lines_with_{mark}": share_of_lines(opening[mark]),
        }
    cues |= {
        "starts_line": starts_line,
        "starts_paragraph": starts_paragraph,
        "after_two_blank_lines": shape["breaks"] > 2,
        "ends_line": _next(starts_line),
        "ends_paragraph": _next(starts_paragraph),
        "is_first": is_first,
        "is_last": _next(is_first),
        "line_is_indented": shape["indented"][line_start],
        "starts_in_lower_case": shape["lower_case"],
        "is_bare_marker": shape["bare_marker"],
        "after_bare_marker": previous(shape["bare_marker"]) * ~is_first,
        "is_numbered": is_numbered,
        "line_is_numbered": is_numbered[line_start],
        "has_next_number": is_numbered & (opening["number"] == previous(number) * ~is_first + 1),
        "is_under_number": number > 0,
        "share_of_lines_numbered": share_of_lines(is_numbered),
        "is_heading": is_heading,
        "inside_bold": open_within_line(shape["bold_marks"]),
        "inside_quotation": open_within_line(shape["quotation_marks"]),
        "has_odd_quotation_marks": shape["quotation_marks"] % 2,
        "length": np.log1p(shape["length"]) / 2 - 2,
        "sentences_in_line": np.log(line_length) / 2,
        "place_in_line": np.log1p(index - line_start) / 2,
        "place_in_passage": place / count,
        "sentences_in_passage": np.log(count) / 2 - 1.5,
    }
    return cues, line, number, ordinal, section


def _openings(sentences: Sequence[str]) -> Named:
    """The fields of each sentence's `Opening`."""
    kinds = {PLAIN_OPENING: 0}
    kind = [kinds.setdefault(opening_of(text[:OPENING_LENGTH]), len(kinds)) for text in sentences]
    return dict(zip(Opening._fields, np.array(list(kinds), np.int32).T[:, kind], strict=True))


def _shapes(sentences: Sequence[str], gaps: Sequence[str]) -> Named:
    """What each sentence and the white space before it look like."""
    breaks = [0 if gap == " " else line_breaks_in(gap) for gap in gaps]
    columns: dict[str, Sequence[int]] = {
        "breaks": breaks,
        "indented": [gap.endswith(("  ", "\t")) for gap in gaps],
        "ending": [ending_of(text) for text in sentences],
        "length": [len(text) for text in sentences],
        "lower_case": [text[:1].islower() for text in sentences],
        "bare_marker": [is_bare_marker(text) for text in sentences],
        "bold_marks": [text.count("**") if "*" in text else 0 for text in sentences],
        "quotation_marks": [t.count('"') + t.count("“") + t.count("”") for t in sentences],
        # The section that it would open if it stood alone on its line.
        "heading": [section_of(text) for text in sentences],
    }
    shape = {name: np.array(values, np.int32) for name, values in columns.items()}
    shape["indented"] *= shape["breaks"] > 0
    return shape


def carried(values: np.ndarray, where: np.ndarray, initial: int) -> np.ndarray:
    """At each place, the value at the latest place where `where` holds."""
    latest = np.maximum.accumulate(np.where(where, np.arange(len(values)), -1))
    return np.where(latest >= 0, values[latest], initial)


def previous(values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros(1, values.dtype), values[:-1]])


def _next(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[1:], np.ones(1, values.dtype)])

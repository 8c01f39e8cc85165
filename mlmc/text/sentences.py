"""Sentence splitting for Markdown and plain text: lines first, then sentencex, then repairs."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from sentencex import segment

LINE_BREAKS = "\n\r\x0b\x0c\x85\u2028\u2029"

_LINE_BREAK = re.compile(rf"\r\n|[{LINE_BREAKS}]")
_LINE = re.compile(rf"\S[^{LINE_BREAKS}]*")
_LINE_WITH_PLAIN_END = re.compile(r"\S.*")  # many times as fast, where every break is "\n"
_MAY_HOLD_A_BOUNDARY = re.compile(r"[.?!。？！](?:\S{0,4}\s|(?<=[。？！]))")
_CLOSERS = re.compile(r"[*_`\"'”’)\]]{0,6}")
MATHS = re.compile(r"\$\$[^$]{1,600}\$\$|\$[^\s$](?:[^$]{0,300}[^\s$])?\$(?!\d)")
_ABBREVIATION = re.compile(
    r"(?<![a-z])(?:eqs?|eqns?|equ|figs?|tabs?|tbl|secs?|sect|app|appx|algo?|thm|lem|prop|def|cor"
    r"|refs?|pp?|pg|ln|vol|ch|al|e\.?g|i\.?e|cf|vs|resp|approx|w\.?r\.?t|s\.t|i\.i\.d|a\.k\.a)\.$",
    re.IGNORECASE,
)
# "1.", "- (a)", "> **Q2.**": these belong to the sentence that they introduce.
_BARE_MARKER = re.compile(
    r"[\W_]{0,12}(?:(?:[A-Za-z]{1,2}|(?i:weakness|question|comment|answer|response|point)) ?)?"
    r"\d{1,2}(?:[.\-]?[\da-z]{1,2})?[\W_]{0,6}|[\W_]{0,12}(?:[A-Za-z]|[ivx]{2,4})?[\W_]{0,6}"
)
# sentencex takes "al. [4]" for a full stop with a footnote.
_CITATION = re.compile(r"(?:\s?\[[\d,;\s–-]{1,20}\]){1,5}$")
_SURROGATE = re.compile("[\ud800-\udfff]")
_LONGEST_MARKER = 30
# sentencex slows down sharply on a long line with many quotes and brackets, so it is given this
# many characters at a time.
_WINDOW = 3_000


def has_unusual_breaks(text: str) -> bool:
    return any(mark in text for mark in LINE_BREAKS[1:])


@lru_cache(maxsize=256)
def line_breaks_in(gap: str) -> int:
    return len(_LINE_BREAK.findall(gap))


def is_bare_marker(sentence: str) -> bool:
    return len(sentence) <= _LONGEST_MARKER and _BARE_MARKER.fullmatch(sentence) is not None


def ends_in_abbreviation(text: str, end: int, start: int = 0) -> bool:
    return _ABBREVIATION.search(text, max(start, end - 8), end) is not None


def sentence_bounds(text: str, limit: int, past_citations: bool = False) -> list[tuple[int, int]]:
    """Start and end of each sentence. Stops early once there are more than `limit`.

    Every character but white space is in exactly one sentence. A Markdown table is one sentence.
    With `past_citations`, no sentence ends at "et al. [4]".
    """
    bounds: list[tuple[int, int]] = []
    in_table = False
    lines = _LINE if has_unusual_breaks(text) else _LINE_WITH_PLAIN_END
    for match in lines.finditer(text):
        line, offset = match.group().rstrip(), match.start()
        is_row = line.count("|") >= 3 and (line[0] == "|" or line[-1] == "|")
        if is_row:
            bounds.append((bounds.pop()[0] if in_table else offset, offset + len(line)))
        else:
            for start, end in pairwise([0, *_cuts(line, past_citations), len(line)]):
                bounds.append((offset + end - len(line[start:end].lstrip()), offset + end))
        in_table = is_row
        if len(bounds) > limit:
            break
    return bounds


def _cuts(line: str, past_citations: bool) -> Iterator[int]:
    """The offsets at which the sentences of a stripped line end, except for the last sentence."""
    if not _MAY_HOLD_A_BOUNDARY.search(line):
        return
    masked = MATHS.sub(lambda maths: "X" * len(maths.group()), line) if "$" in line else line
    start = 0
    for cut in _candidate_cuts(masked):
        if line[cut - 1] in ".?!" and (closers := _CLOSERS.match(line, cut)):
            cut = closers.end()
        if not start < cut < len(line) or not (line[cut].isspace() or line[cut - 1] in "。？！"):
            continue
        may_cite = past_citations and line[cut - 1] == "]"
        citation = may_cite and _CITATION.search(line, max(start, cut - 60), cut)
        if ends_in_abbreviation(line, citation.start() if citation else cut, start):
            continue
        if cut - start <= _LONGEST_MARKER and is_bare_marker(line[start:cut]):
            continue
        yield cut
        start = cut


def _candidate_cuts(line: str) -> Iterator[int]:
    for offset in range(0, len(line), _WINDOW):
        # sentencex is written in Rust, which refuses lone surrogates. They become "X", because the
        # usual "?" would end a sentence.
        window = line[offset : offset + _WINDOW]
        window = window if window.isascii() else _SURROGATE.sub("X", window)
        position = 0
        for piece in segment("en", window)[:-1]:
            sentence = piece.strip()
            found = window.find(sentence, position) if sentence else -1
            if found >= 0:
                position = found + len(sentence)
                yield offset + position

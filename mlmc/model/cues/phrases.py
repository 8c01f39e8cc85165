"""Cues from a sentence's wording: text that is no point and no answer, and labels in titles."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from mlmc.model.cues.markers import QUESTIONS, WEAKNESSES
from mlmc.model.cues.names import PHRASE_CUES
from mlmc.text.filler import Filler, filler_of

_SEES_ELSEWHERE = re.compile(
    r"^\W*(?:n/?a|none|nil|no (?:\w+ )?(?:questions?|comments?|weakness\w*))\b"
    r"|\b(?:see|refer|check|listed|mentioned|stated|same as|address|included)\b.{0,45}"
    r"\b(?:above|below|weakness\w*|questions|cons)\b"
)
_REFERENCE = re.compile(
    r"^\W{0,4}\[\w{1,12}\\?\]|\barxiv\b|\bproceedings\b|\b(?:19|20)\d\d\)?\W{0,2}$|\bpp\. ?\d"
)
_LEAD_IN = re.compile(r"\b(?:following|follows|below)\b|\b(?:some|several|few) (?:\w+ )?\w+s\W*$")
_CORRECTION = re.compile(r"->|→|=>|\btypos?\b|\bshould (?:be|read) [\"“'`$]")
_LONGEST_ASIDE, _LONGEST_REFERENCE = 130, 260

_LABEL_WORD = r"w(?:eakness(?:es)?)?|q(?:uestions?)?"
_LABEL = re.compile(rf"(?<![a-z\d])({_LABEL_WORD})[ .#]{{0,2}}(\d\d?)(?!\d)")
_DIGIT = re.compile(r"\d")
# What may follow a label: "& 3", ", 4", "-4" or "-Q4". "W1-1" and "Q2.3" number a part instead.
_MORE = re.compile(
    rf"[.*]{{0,3}} ?(?:(?P<range>-|–|~|to) ?(?:{_LABEL_WORD})?|(?:,? ?and|[,&+/]) ?#?)(\d\d?)(?!\d)"
)
_LONGEST_TITLE, _LONGEST_RANGE = 100, 8


def phrase_cues(sentences: Sequence[str]) -> dict[str, np.ndarray]:
    rows = [_phrases(sentence) for sentence in sentences]
    return dict(zip(PHRASE_CUES, np.array(rows, bool).T, strict=True))


def _phrases(sentence: str) -> tuple[bool, ...]:
    """In the order of `PHRASE_CUES`."""
    if len(sentence) > _LONGEST_REFERENCE:
        return (False,) * len(PHRASE_CUES)
    text, filler = sentence.lower(), filler_of(sentence)
    is_short = len(text) <= _LONGEST_ASIDE
    return (
        is_short and _SEES_ELSEWHERE.search(text) is not None,
        is_short and _LEAD_IN.search(text) is not None,
        is_short and _CORRECTION.search(text) is not None,
        _REFERENCE.search(text) is not None,
        filler is Filler.COURTESY,
        filler in (Filler.PLACEHOLDER, Filler.NO_WORDS),
    )


def labels_in(title: str) -> Iterator[tuple[int, int]]:
    """The section and number of each point that a title such as "W1 & Q2-4" names."""
    text = title[:_LONGEST_TITLE].lower()
    if not _DIGIT.search(text):  # most lines have none, and this is the quicker search
        return
    for label in _LABEL.finditer(text):
        section = WEAKNESSES if label[1].startswith("w") else QUESTIONS
        last, position = int(label[2]), label.end()
        yield section, last
        while more := _MORE.match(text, position):
            number, position = int(more[2]), more.end()
            if not more["range"]:
                yield section, number
            elif number - last <= _LONGEST_RANGE:
                yield from ((section, each) for each in range(last + 1, number + 1))
            last = number

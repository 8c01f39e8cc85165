"""What opens a line: list numbers, bullets, quotes, labels such as "W2:" and section headings."""

import re
from typing import NamedTuple

SECTIONS = ("summary", "strengths", "weaknesses", "questions", "minor", "references", "update")
WEAKNESSES, QUESTIONS = SECTIONS.index("weaknesses"), SECTIONS.index("questions")
NO_SECTION = -1
# How much of a sentence `opening_of` needs.
OPENING_LENGTH = 28
_END_MARKS = {
    "full_stop": ".",
    "question_mark": "?",
    "colon": ":",
    "exclamation_mark": "!",
    "quotation_mark": '"”',
    "bracket": ")",
    "comma": ",;",
    "table_bar": "|",
    "nothing": "",
}
ENDINGS = tuple(_END_MARKS)
_ENDING_OF = {mark: n for n, marks in enumerate(_END_MARKS.values()) for mark in marks}
_NO_ENDING = ENDINGS.index("nothing")

_SECTION_WORDS = re.compile(
    r"\b(?:(summary|contributions?|overview)|(strengths?|pros|positives?|strong)"
    r"|(weakness(?:es)?|cons|negatives?|concerns|limitations|major)|(questions?|clarifications)"
    r"|(minor|typos?|nits?|small|nitpicks?)|(references?)|(update|edit|rebuttal))\b"
)
_OPENING = re.compile(
    r"(?P<quote>(?:>|&gt;)[>\s]*)?(?P<heading>#{1,6}\s*(?!\d\b))?(?P<bullet>[-+•–·—]+\s*|\*\s+)?"
    r"(?P<bold>[*_]{1,3}|\$?\\text\w*\{)?\s*(?P<bracket>[\[(#])?"
    r"(?:(?:(?:re|response|reply|answer|regarding|for|to|on|about)\b[:.\s]*(?:to |for )?"
    r"(?=[wqc]\w{0,7}[ #.]{0,2}\d))?"
    r"(?P<label>weakness|question|comment|concern|point|answer|response|reply|ans|re|[wqcar])s?"
    r"(?:[ #.\-]{0,2}(?=\d)|(?=[\]*)]{0,3} ?:|\]|\.?\*\*)))?"
    r"(?:(?P<number>\d{1,2})(?![\d%]|,\d)(?(label)|(?=[.):\]/\-]|\s+(?-i:[A-Z])))"
    r"|(?P<letter>[a-h]|[ivx]{1,3})(?=\)|\.\s))?",
    re.IGNORECASE,
)
_ANSWER_LABELS = {"answer", "response", "reply", "ans", "re", "a", "r"}
_LABEL_SECTIONS = {"w": WEAKNESSES, "weakness": WEAKNESSES, "q": QUESTIONS, "question": QUESTIONS}
_LONGEST_HEADING = 40


class Opening(NamedTuple):
    quote: bool
    heading: bool
    bullet: bool
    bold: bool
    citation: bool  # "[3]"
    question_label: bool  # "Q1", "Weakness 2"
    answer_label: bool  # "A1", "Response:"
    letter: bool  # "(b)", "ii."
    quotation_mark: bool
    number: int  # 0 if there is none
    section: int  # the section that a label such as "W1" names


MARKS = Opening._fields[: Opening._fields.index("number")]
PLAIN_OPENING = Opening._make([False] * len(MARKS) + [0, NO_SECTION])


def opening_of(start: str) -> Opening:
    """What the first few dozen characters of a sentence show."""
    match = _OPENING.match(start)
    assert match is not None  # every part is optional
    if not match.end() and start[:1].isalpha():
        return PLAIN_OPENING
    quote, heading, bullet, bold, bracket, label, number, letter = match.groups()
    label = (label or "").lower()
    return Opening(
        quote=quote is not None,
        heading=heading is not None,
        bullet=bullet is not None,
        bold=bold is not None,
        citation=bracket == "[" and number is not None and not label,
        question_label=bool(label) and label not in _ANSWER_LABELS,
        answer_label=label in _ANSWER_LABELS,
        letter=letter is not None,
        quotation_mark=start[match.end() :].lstrip(" .:)]*").startswith(('"', "“", "``", "'", "‘")),
        number=int(number or 0),
        section=_LABEL_SECTIONS.get(label, NO_SECTION),
    )


def section_of(line: str) -> int:
    """The section that a one-sentence line such as "Weaknesses:" opens."""
    if len(line) > _LONGEST_HEADING or line.endswith((".", "?")):
        return NO_SECTION
    match = _SECTION_WORDS.search(line.lower())
    return match.lastindex - 1 if match and match.lastindex else NO_SECTION


def ending_of(sentence: str) -> int:
    """Which of `ENDINGS` a sentence has, closing emphasis aside."""
    return _ENDING_OF.get(sentence.rstrip("*_ ")[-1:], _NO_ENDING)

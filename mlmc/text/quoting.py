"""Finds where a rebuttal repeats the review. Only letters are compared, so markup is ignored."""

import re
from bisect import bisect_right
from itertools import accumulate

_LETTERS = re.compile(r"[A-Za-z]+")
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha())
_LEADING_LABEL = re.compile(
    r"[\W_]*(?:(?:weakness(?:es)?|questions?|comments?|concerns?|points?|reviewer|[wqcr])"
    r"(?:[\W_]{0,3}\d+[a-z]?\b|(?=[*_\]]*:))[\W_]*)*",
    re.IGNORECASE,
)
# What ends an answer before the next quote does: a heading, a rule or a reference list.
ANSWER_END = re.compile(
    r"^[ \t]*(?:#{1,6}\s|(?:[-*_=][ \t]*){3,}\r?$|[*_]*(?:references?|refs?)[*_: \t]*\r?$"
    r"|(?:[-*] )?[*_]*\\?\[\w{1,3}\\?\][*_:.]* (?=.*(?:19|20)\d\d|.*arxiv))",
    re.IGNORECASE | re.MULTILINE,
)


def letters_of(text: str) -> str:
    return text.encode("ascii", "ignore").translate(None, _NOT_LETTERS).lower().decode()


def quoted_letters(quote: str) -> str:
    """The letters of a quote, without a leading label such as "W2:"."""
    label = _LEADING_LABEL.match(quote[:80])
    return letters_of(quote[label.end() if label else 0 :])


class Quotable:
    """A review, searchable by its letters."""

    def __init__(self, text: str) -> None:
        words = list(_LETTERS.finditer(text))
        self._letters = letters_of(text)
        self._in_text = [word.start() for word in words]
        self._in_letters = [0, *accumulate(len(word.group()) for word in words)]

    def find(self, letters: str, least: int) -> tuple[int, int] | None:
        """Find a quote in the review, and return the offsets of as much of it as matches.

        Returns None unless the quote's first `least` letters occur exactly once.
        """
        start = self._letters.find(letters[:least]) if len(letters) >= least else -1
        if start < 0 or self._letters.find(letters[:least], start + 1) >= 0:
            return None
        length = least
        while (
            letters[length : length + 1] == self._letters[start + length : start + length + 1] != ""
        ):
            length += 1
        return self._offset(start), self._offset(start + length - 1) + 1

    def _offset(self, letter: int) -> int:
        word = bisect_right(self._in_letters, letter) - 1
        return self._in_text[word] + letter - self._in_letters[word]

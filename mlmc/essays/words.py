"""From raw text to paragraphs of words, split as the corpus is."""

import re
from collections.abc import Sequence
from itertools import islice

from mlmc.text.limits import LimitError
from mlmc.text.passage import Passage
from mlmc.text.sentences import line_breaks_in

MAX_WORDS = 50_000

Bounds = tuple[int, int]

# A combining accent stays with its letter, like the precomposed accented letters in the corpus.
_WORD = re.compile(r"[\w\u0300-\u036f]+|[^\w\s]+")
_ENDS_A_SENTENCE = re.compile(r"[.?!…。？！]")


def word_bounds(text: str) -> list[Bounds]:
    """Start and end of each word and each run of punctuation. Raises `LimitError`."""
    Passage.of(text, "essay")  # raises if the text exceeds the size limits of a review
    bounds = [match.span() for match in islice(_WORD.finditer(text), MAX_WORDS + 1)]
    if len(bounds) > MAX_WORDS:
        raise LimitError(f"The essay has more than the limit of {MAX_WORDS:,} words.")
    return bounds


def ends_a_sentence(word: str) -> bool:
    return not word[0].isalnum() and _ENDS_A_SENTENCE.search(word) is not None


def paragraphs_of(text: str, bounds: Sequence[Bounds]) -> list[list[Bounds]]:
    """A blank line ends a paragraph. So does a line break, unless it wraps a sentence."""
    paragraphs: list[list[Bounds]] = []
    lines = 0
    for place, (start, end) in enumerate(bounds):
        before = slice(*bounds[place - 1])
        breaks = line_breaks_in(text[before.stop : start]) if place else 2
        lines += breaks > 0
        after_title = lines == 2 and text[start].isupper()
        if breaks > 1 or (breaks and (after_title or ends_a_sentence(text[before]))):
            paragraphs.append([])
        paragraphs[-1].append((start, end))
    return paragraphs

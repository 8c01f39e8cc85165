"""What the rebuttal's quotes show, beside the network: spans that answer nothing, and comments that
are quoted and then left without an answer."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from mlmc.model.cues.markers import NO_SECTION, opening_of, section_of
from mlmc.text.filler import Filler, answers_nothing, filler_after_label
from mlmc.text.passage import Passage
from mlmc.text.quoting import letters_of, quoted_letters
from mlmc.text.spans import Pair, Span

_SHORTEST_QUOTE = 25  # letters
_LONGEST_CURT_ANSWER = 30  # characters
_STANDS_IN = (Filler.PLACEHOLDER, Filler.COURTESY)


class Unanswered(NamedTuple):
    """For each point, whether it is quoted and no answer follows before the next quote.

    Points that are quoted on one line, or in one `>` block, share what follows.
    """

    quote: np.ndarray
    placeholder: np.ndarray  # and a placeholder or bare thanks stands there instead


class Quotes:
    def __init__(self, review: Passage, rebuttal: Passage) -> None:
        letters = [letters_of(sentence) for sentence in review.sentences]
        self._review, self._sentences, self._gaps = set(letters), rebuttal.sentences, rebuttal.gaps
        self._sources = list(_sources(letters, self._sentences))

    def with_content(self, answers: Sequence[Span]) -> list[Span]:
        """Leave out the spans that hold only filler and sentences copied from the review."""
        return [
            span
            for span in answers
            if not answers_nothing(
                self._sentences[place]
                for place in range(span.first, span.last + 1)
                if self._sources[place] is None
            )
        ]

    def curt_answers(self, points: Sequence[Span], answers: Sequence[Span]) -> list[Pair]:
        """Lines such as "No." or "0.1" between two quotes, which the network takes for titles."""
        in_answer, last = _places(answers), len(self._sentences) - 1
        pairs = []
        below = zip(self._sources, self._sentences[1:], self._gaps[1:], strict=False)
        for place, (source, sentence, gap) in enumerate(below, start=1):
            if source is None or len(sentence) > _LONGEST_CURT_ANSWER or "\n" not in gap:
                continue
            if in_answer.keys() & {place - 1, place, place + 1} or not self._is_curt(sentence):
                continue
            if place == last or self._is_quote(place + 1):
                pairs += [(p, Span(place, place)) for p in points if p.first <= source <= p.last]
        return pairs

    def is_copied(self, place: int) -> bool:
        return self._sources[place] is not None

    def _is_curt(self, sentence: str) -> bool:
        is_title = sentence.startswith(("#", ">", "**", "__")) or sentence.endswith(":")
        is_title |= section_of(sentence) != NO_SECTION or opening_of(sentence).question_label
        is_copied = letters_of(sentence) in self._review - {""}
        return not (is_title or is_copied or filler_after_label(sentence))

    def _is_quote(self, place: int) -> bool:
        """A quote's list number may be a sentence of its own."""
        return any(source is not None for source in self._sources[place : place + 2])

    def unanswered(self, points: Sequence[Span], answers: Sequence[Span]) -> Unanswered:
        point_at, in_answer = _places(points), _places(answers)
        quoted, answered, placeholder = np.zeros((3, len(points)), bool)
        stack: list[int] = []  # the points of the latest quote
        goes_on = False
        for place, continues in enumerate(self._continues_quote()):
            goes_on &= continues
            if place in in_answer:
                answered[stack], goes_on = True, False
            elif (source := self._sources[place]) is not None and source in point_at:
                stack = [*stack, point_at[source]] if goes_on else [point_at[source]]
                quoted[stack[-1]] = goes_on = True
            elif stack and filler_after_label(self._sentences[place]) in _STANDS_IN:
                placeholder[stack[-1]], goes_on = True, False
        return Unanswered(quoted & ~answered, placeholder & ~answered)

    def _continues_quote(self) -> Iterator[bool]:
        """Whether each sentence is on the line of the one before it, or in its `>` block."""
        # With no blank line anywhere, a break may stand for one, and blocks cannot be told apart.
        has_blocks, in_block = any(gap.count("\n") > 1 for gap in self._gaps), False
        for gap, sentence in zip(self._gaps, self._sentences, strict=True):
            breaks, is_marked = gap.count("\n"), sentence.startswith(">")
            # Sentences that were given as a list have lost their breaks, but not their marks.
            if breaks or is_marked:
                # In Markdown, a quote runs on to the next blank line, with or without its mark.
                goes_on = has_blocks and breaks == 1 and in_block
                in_block = is_marked or goes_on
                yield goes_on
            else:
                yield True


def _sources(review: Sequence[str], rebuttal: Sequence[str]) -> Iterator[int | None]:
    """For each sentence of the rebuttal that is copied, the review's sentence where it starts.

    `review` has the letters of each sentence. Words that stand twice in it are taken to go on from
    the quote before.
    """
    whole, ends, position = "".join(review), list(accumulate(map(len, review))), 0
    for letters in map(quoted_letters, rebuttal):
        start = whole.find(letters) if len(letters) >= _SHORTEST_QUOTE else -1
        if start >= 0:
            position = max(start, whole.find(letters, position))
        yield None if start < 0 else bisect_right(ends, position)


def _places(spans: Sequence[Span]) -> dict[int, int]:
    """The number of the span that each sentence lies in, if any."""
    return {place: n for n, span in enumerate(spans) for place in range(span.first, span.last + 1)}

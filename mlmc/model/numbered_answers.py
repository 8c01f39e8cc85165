"""One-line answers in a numbered list, which the network takes for the titles of answers."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from mlmc.model.cues.markers import OPENING_LENGTH, opening_of
from mlmc.model.pairing import span_means
from mlmc.model.quoted_points import Quotes
from mlmc.text.filler import answers_nothing
from mlmc.text.passage import Passage
from mlmc.text.spans import Pair, Span

_BY_THE_AUTHORS = re.compile(r"\(?\d{1,2}[.)] +(?:We|Our) .*\.")


def numbered_answers(
    review: Passage,
    rebuttal: Passage,
    points: Sequence[Span],
    answers: Sequence[Span],
    cells: np.ndarray,
    quotes: Quotes,
) -> Iterator[Pair]:
    """Lines such as "1. We added it." with nothing under them but the list's next item.

    A list of changes looks the same, so the point must be both of that number and the likeliest.
    """
    sentences = rebuttal.sentences
    for place, sentence in enumerate(sentences if points else ()):
        if not _BY_THE_AUTHORS.fullmatch(sentence) or quotes.is_copied(place):
            continue
        if any(each.first <= place <= each.last for each in answers) or answers_nothing([sentence]):
            continue
        number = _number(sentence)
        point = points[int(span_means(cells[:, place], points).argmax())]
        has_nothing_under_it = all(_number(s) == number + 1 for s in sentences[place + 1 :][:1])
        if has_nothing_under_it and _number(review.sentences[point.first]) == number:
            yield point, Span(place, place)


def _number(sentence: str) -> int:
    return opening_of(sentence[:OPENING_LENGTH]).number

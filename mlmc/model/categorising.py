"""The kind of each point and the action of each answer, for many reviews at once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice
from typing import TypeVar

import numpy as np

from mlmc.model.analysis import Analysis
from mlmc.model.host import HostModel
from mlmc.model.inputs import Arrays, Tokenized
from mlmc.model.pairing import span_means
from mlmc.model.wording import WordingModel, terms_of
from mlmc.text.categories import ACTIONS, KINDS
from mlmc.text.spans import Span
from mlmc.text.tokens import Tokens

Name = TypeVar("Name")

# The weight of the network's logits beside the wording's, chosen on held-out reviews.
_NETWORK_WEIGHTS = {"review_kinds": 0.3, "rebuttal_actions": 0.1}


def with_categories(
    analyses: list[Analysis],
    reviews: Sequence[Tokenized],
    outputs: Sequence[Arrays],
    host: HostModel,
) -> list[Analysis]:
    points, answers = [each.points for each in analyses], [each.answers for each in analyses]
    of_reviews, of_rebuttals = ([each.sides[side].tokens for each in reviews] for side in range(2))
    kinds = _classes(KINDS, host.kinds, of_reviews, points, outputs, "review_kinds")
    actions = _classes(ACTIONS, host.actions, of_rebuttals, answers, outputs, "rebuttal_actions")
    return [
        replace(analysis, kinds=own_kinds, actions=own_actions)
        for analysis, own_kinds, own_actions in zip(analyses, kinds, actions, strict=True)
    ]


def _classes(
    names: Sequence[Name],
    wording: WordingModel | None,
    tokens: Sequence[Tokens],
    spans: Sequence[Sequence[Span]],
    outputs: Sequence[Arrays],
    head: str,
) -> list[list[Name] | None]:
    """The wording says most, and the network adds what the span's surroundings say."""
    if wording is None or not any(spans):
        return [None] * len(spans)
    firsts = accumulate((len(each.lengths) for each in tokens), initial=0)
    joined = [
        Span(first + span.first, first + span.last)
        for first, own in zip(firsts, spans, strict=False)
        for span in own
    ]
    logits = wording.logits(terms_of(Tokens.joined(tokens), joined), len(joined))
    if head in outputs[0]:
        of_sentences = np.concatenate([each[head] for each in outputs])
        logits += _NETWORK_WEIGHTS[head] * span_means(of_sentences, joined)
    best = (names[each] for each in logits.argmax(axis=1))
    return [list(islice(best, len(own))) or None for own in spans]

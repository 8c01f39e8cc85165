"""Sorts spans into classes by their wording: a linear model on TF-IDF of tokens and token pairs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from mlmc.text.spans import Span
from mlmc.text.tokens import Tokens

# How a span starts says much about it, so its first tokens count again, as terms of their own.
_OPENING_TOKENS = 30
_TOKEN_BITS = 20  # a term's code holds two token ids and the mark of the opening
_IN_OPENING = 1 << 2 * _TOKEN_BITS + 1
_SPAN_BITS = 63 - _IN_OPENING.bit_length()  # a code and its span's number share an int64


class SpanTerms(NamedTuple):
    """One entry for each distinct term of each span, in the order of the codes."""

    span: np.ndarray
    code: np.ndarray
    times: np.ndarray


def terms_of(tokens: Tokens, spans: Sequence[Span]) -> SpanTerms:
    edges = np.concatenate([[0], np.cumsum(tokens.lengths)])
    first, last = np.array(spans).T
    lengths = edges[last + 1] - edges[first]
    span = np.repeat(np.arange(len(spans)), lengths)
    place = np.arange(len(span)) - (np.cumsum(lengths) - lengths)[span]
    ids = tokens.ids[edges[first][span] + place].astype(np.int64) + 1
    # The first token of a span is paired with 0, and a single token is paired with a mark.
    before = np.where(place > 0, np.roll(ids, 1), 0)
    codes = np.stack([(1 << 2 * _TOKEN_BITS) + ids, (before << _TOKEN_BITS) + ids])
    keys = (codes << _SPAN_BITS) + span
    opening = keys[:, place < _OPENING_TOKENS] + (_IN_OPENING << _SPAN_BITS)
    keys, count = np.unique(np.concatenate([keys.ravel(), opening.ravel()]), return_counts=True)
    return SpanTerms(keys & (1 << _SPAN_BITS) - 1, keys >> _SPAN_BITS, count)


def tf_idf(
    terms: SpanTerms, codes: np.ndarray, rarity: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and value of each known term. A span and its opening each have length 1."""
    column = np.searchsorted(codes, terms.code).clip(max=len(codes) - 1)
    known = codes[column] == terms.code
    span, column = terms.span[known], column[known]
    values = (1 + np.log(terms.times[known])) * rarity[column]
    part = 2 * span + (terms.code[known] >= _IN_OPENING)
    return span, column, values / np.sqrt(np.bincount(part, values * values))[part]


@dataclass(frozen=True, slots=True)
class WordingModel:
    """With T known terms and C classes."""

    codes: np.ndarray  # [T], ascending
    rarity: np.ndarray  # [T]
    weights: np.ndarray  # [T, C]
    bias: np.ndarray  # [C]

    def logits(self, terms: SpanTerms, spans: int) -> np.ndarray:
        span, column, values = tf_idf(terms, self.codes, self.rarity)
        products = self.weights.take(column, axis=0).T * values
        return np.array([np.bincount(span, row, spans) for row in products]).T + self.bias

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        return {f"{prefix}.{field.name}": getattr(self, field.name) for field in fields(self)}

    @classmethod
    def stored(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> "WordingModel | None":
        if f"{prefix}.codes" not in arrays:
            return None
        return cls(*(arrays[f"{prefix}.{field.name}"] for field in fields(cls)))

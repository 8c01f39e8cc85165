"""Which words and trigrams the sentences of a review and its rebuttal share.

Only terms that occur in more than one sentence get a column, in blocks of bounded size.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlmc.text.tokens import Tokens

_BLOCK = 2_048


@dataclass(frozen=True, slots=True)
class Terms:
    """The distinct terms of each of `groups` sentences or lines, ordered by term."""

    group: np.ndarray
    term: np.ndarray
    groups: int

    @classmethod
    def of(cls, group: np.ndarray, term: np.ndarray, groups: int) -> "Terms":
        bits = groups.bit_length()
        keys = np.sort((term << bits) + group)
        keys = keys[_starts_run(keys)]
        return cls(keys & (1 << bits) - 1, keys >> bits, groups)

    def frequencies(self) -> np.ndarray:
        """For each entry, how many groups hold its term."""
        runs = _starts_run(self.term).cumsum() - 1
        return np.bincount(runs)[runs]


@dataclass(frozen=True, slots=True)
class Overlap:
    """Summed weights of terms, between I review groups and J rebuttal groups."""

    shared: np.ndarray  # [I, J]
    own: np.ndarray  # [I + J]
    with_previous: np.ndarray  # [I + J], shared with the group before

    def cosine(self) -> np.ndarray:
        rows = len(self.shared)
        return self.shared / np.sqrt(self.own[:rows, None] * self.own[rows:])

    def shares(self) -> tuple[np.ndarray, np.ndarray]:
        """How much of the review's group, and of the rebuttal's, the other one holds."""
        rows = len(self.shared)
        return self.shared / self.own[:rows, None], self.shared / self.own[rows:]

    def cosine_with_previous(self) -> np.ndarray:
        return self.with_previous / np.sqrt(
            self.own * np.concatenate([self.own[:1], self.own[:-1]])
        )


def word_overlaps(
    tokens: Tokens, token_weights: np.ndarray, line: np.ndarray, rows: int
) -> tuple[Overlap, Overlap, Overlap]:
    """TF-IDF overlap of sentences and of their lines, and the sentences' shared trigrams.

    The first `rows` sentences are the review's. Tokens of weight 0 are punctuation.
    """
    count = len(tokens.lengths)
    is_word = token_weights.take(tokens.ids) > 0
    ids = tokens.ids[is_word].astype(np.int64)
    sentence = np.repeat(np.arange(count), tokens.lengths)[is_word]

    def tf_idf(terms: Terms, split: int) -> Overlap:
        frequency = terms.frequencies()
        weights = token_weights[terms.term] * np.log1p(terms.groups / frequency)
        return _overlap(terms, weights, frequency > 1, split, smoothing=0.5)

    base = len(token_weights)
    within_sentence = sentence[:-2] == sentence[2:]
    # The modulus keeps a term and its group within 64 bits for any vocabulary.
    codes = ((ids[:-2] * base + ids[1:-1]) * base + ids[2:]) % (2**49 - 81)
    trigrams = Terms.of(sentence[2:][within_sentence], codes[within_sentence], count)
    return (
        tf_idf(Terms.of(sentence, ids, count), rows),
        tf_idf(Terms.of(line[sentence], ids, int(line[-1]) + 1), int(line[rows])),
        _overlap(trigrams, np.ones(len(trigrams.term)), trigrams.frequencies() > 1, rows, 1.0),
    )


def _overlap(
    terms: Terms, weights: np.ndarray, repeated: np.ndarray, rows: int, smoothing: float
) -> Overlap:
    shared = np.zeros((rows, terms.groups - rows), np.float32)
    with_previous = np.zeros(terms.groups, np.float32)
    for block in _blocks(terms, weights, repeated):
        shared += block[:rows] @ block[rows:].T
        with_previous[1:] += np.vecdot(block[1:], block[:-1])
    own = np.bincount(terms.group, weights**2, terms.groups) + smoothing
    return Overlap(shared, own.astype(np.float32), with_previous)


def _blocks(terms: Terms, weights: np.ndarray, keep: np.ndarray) -> Iterator[np.ndarray]:
    group, weights = terms.group[keep], weights[keep]
    column = _starts_run(terms.term[keep]).cumsum() - 1
    columns = int(column[-1]) + 1 if len(column) else 0
    for start in range(0, columns, _BLOCK):
        part = slice(*column.searchsorted([start, start + _BLOCK]).tolist())
        block = np.zeros((terms.groups, min(_BLOCK, columns - start)), np.float32)
        block[group[part], column[part] - start] = weights[part]
        yield block


def _starts_run(values: np.ndarray) -> np.ndarray:
    starts = np.empty(len(values), bool)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts

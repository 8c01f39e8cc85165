"""Sentences to token ids. Cleaning changes only what the model sees."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer, pre_tokenizers

_MARKUP = re.compile(
    r"https?://\S+|</?[a-z]{1,10}(?: [^<>]{0,300})?>|[*`#|${}\\_\x00-\x08\ud800-\udfff]+|[-=]{3,}"
)
# A sentence is cut to this many characters for each token of the window before it is tokenized.
# That is far more than fits, and bounds the time spent on a very long sentence.
_CHARACTERS_PER_TOKEN = 12
_REMEMBERED_WORDS, _LONGEST_REMEMBERED_WORD = 100_000, 40


def clean(sentence: str) -> str:
    """The words of a sentence without links, tags, Markdown and LaTeX punctuation."""
    return _MARKUP.sub(" ", html.unescape(sentence) if "&" in sentence else sentence)


@dataclass(frozen=True, slots=True)
class Tokens:
    """The token ids of N sentences, end to end, with the tokenizer's special tokens."""

    ids: np.ndarray  # [sum(lengths)], int32
    lengths: np.ndarray  # [N], int32, at least 1
    truncated: int  # sentences that were cut to fit the window

    @classmethod
    def joined(cls, parts: Sequence["Tokens"]) -> "Tokens":
        return cls(
            np.concatenate([each.ids for each in parts]),
            np.concatenate([each.lengths for each in parts]),
            sum(each.truncated for each in parts),
        )


class SentenceTokenizer:
    def __init__(self, tokenizer: Tokenizer, max_tokens: int) -> None:
        # Some published tokenizer files come with padding and truncation of their own.
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # Treat "[SEP]" in a review as ordinary text, and not as the special token.
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        special = tokenizer.encode("").ids
        self._opening, self._closing = special[:1], special[1:]
        self._room = max_tokens - len(special)
        self._max_characters = max_tokens * _CHARACTERS_PER_TOKEN
        # BERT's tokens never cross a space, so each word's ids can be cached. That is ten times
        # faster.
        by_word = isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        self._words = _WordIds(tokenizer) if by_word else None

    def __call__(self, sentences: Sequence[str]) -> Tokens:
        ids: list[int] = []
        lengths, truncated = [], 0
        for sentence in sentences:
            own = self._ids(clean(sentence[: self._max_characters]))
            truncated += len(own) > self._room or len(sentence) > self._max_characters
            # A sentence of pure markup still needs one token.
            own = self._opening + own[: self._room] + self._closing or [0]
            ids += own
            lengths.append(len(own))
        return Tokens(np.array(ids, np.int32), np.array(lengths, np.int32), truncated)

    def _ids(self, text: str) -> list[int]:
        if self._words is None:
            return self.tokenizer.encode(text, add_special_tokens=False).ids
        return list(chain.from_iterable(map(self._words.__getitem__, text.split(" "))))


class _WordIds(dict[str, list[int]]):
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer

    def __missing__(self, word: str) -> list[int]:
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        if len(word) <= _LONGEST_REMEMBERED_WORD:
            self[word] = ids
        return ids

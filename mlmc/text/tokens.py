"""Sentences to token ids. Cleaning changes only what the model sees."""

import html
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer, normalizers, pre_tokenizers

_MARKUP = re.compile(
    r"https?://\S+|</?[a-z]{1,10}(?: [^<>]{0,300})?>|[*`#|${}\\_\x00-\x08\ud800-\udfff]+|[-=]{3,}"
)
_WORD_OR_MARK = re.compile(r"[A-Za-z0-9]+|[^ ]")
# A sentence is cut to this many characters for each token of the window before it is tokenized.
# That is far more than fits, and bounds the time spent on a very long sentence.
_CHARACTERS_PER_TOKEN = 12
_REMEMBERED_WORDS, _LONGEST_REMEMBERED_WORD = 200_000, 40
_ID_BYTES = 4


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
        self._opening, self._closing = _packed(special[:1]), _packed(special[1:])
        self._room = (max_tokens - len(special)) * _ID_BYTES
        self._max_characters = max_tokens * _CHARACTERS_PER_TOKEN
        # BERT's tokens never cross a space, so each word's ids can be cached. That is ten times
        # faster.
        by_word = isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        self._words = _WordIds(tokenizer) if by_word else None

    def __call__(self, sentences: Sequence[str]) -> Tokens:
        packed, truncated = [], 0
        for sentence in sentences:
            own = self._ids(sentence[: self._max_characters])
            truncated += len(own) > self._room or len(sentence) > self._max_characters
            # A sentence of pure markup still needs one token.
            packed.append(self._opening + own[: self._room] + self._closing or bytes(_ID_BYTES))
        lengths = np.array([len(each) // _ID_BYTES for each in packed], np.int32)
        return Tokens(np.frombuffer(bytearray().join(packed), np.int32), lengths, truncated)

    def _ids(self, sentence: str) -> bytes:
        if self._words is None:
            return _packed(self.tokenizer.encode(clean(sentence), add_special_tokens=False).ids)
        # Only tags and entities reach across a space. Other markup is removed word by word.
        text = clean(sentence) if "<" in sentence or "&" in sentence else sentence
        return b"".join(map(self._words.__getitem__, text.split(" ")))


class _WordIds(dict[str, bytes]):
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._normalizer, self._model = tokenizer.normalizer, tokenizer.model
        # A token that was added to the vocabulary may lie anywhere in a word, or hold punctuation.
        added = tokenizer.get_added_tokens_decoder().values()
        self._is_plain = all(token.special for token in added) and isinstance(
            self._normalizer, normalizers.BertNormalizer
        )

    def __missing__(self, word: str) -> bytes:
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        is_plain = self._is_plain and word.isascii() and word.isprintable()
        pieces = [word] if word.isalnum() else _MARKUP.split(word)
        # BERT splits off punctuation anyway, and the bare word is likelier to be known.
        if len(pieces) == 1 and is_plain and not word.isalnum():
            pieces = _WORD_OR_MARK.findall(word) or pieces
        if len(pieces) > 1:
            ids = b"".join(map(self.__getitem__, pieces))
        elif is_plain and word:
            # This skips `encode`'s bookkeeping of offsets, which is most of its time.
            tokens = self._model.tokenize(self._normalizer.normalize_str(word))
            ids = _packed([token.id for token in tokens])
        else:
            ids = _packed(self._tokenizer.encode(word, add_special_tokens=False).ids)
        if len(word) <= _LONGEST_REMEMBERED_WORD:
            self[word] = ids
        return ids


def _packed(ids: Sequence[int]) -> bytes:
    """Bytes join far faster than lists, and the garbage collector never looks into them."""
    return struct.pack(f"={len(ids)}i", *ids)

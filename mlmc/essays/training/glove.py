"""Word vectors in GloVe's text format: a word and its numbers on each line."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from mlmc.console import log
from mlmc.errors import InputError
from mlmc.essays.labels import Document
from mlmc.nn.token_vectors import StaticVectors
from mlmc.readers.formats.text_file import TextFile
from mlmc.training.vocabulary import UNKNOWN


def read_glove(path: Path) -> tuple[Tokenizer, StaticVectors]:
    """An unknown word gets the mean vector. Text is lowercased if all the file's words are."""
    rows = _rows(path)
    rows.pop(UNKNOWN, None)
    if not rows:
        raise InputError(f"{path} holds no vectors. Give a word and its numbers on each line.")
    vocabulary = {word: index for index, word in enumerate([UNKNOWN, *rows])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token=UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    if all(word == word.lower() for word in rows):
        tokenizer.normalizer = normalizers.Lowercase()
    vectors = torch.from_numpy(np.stack(list(rows.values())))
    vectors = torch.cat([vectors.mean(dim=0, keepdim=True), vectors])
    return tokenizer, StaticVectors.rounded(vectors, torch.ones(len(vectors)))


def check_coverage(path: Path, tokenizer: Tokenizer, train: Sequence[Document]) -> None:
    """Say how many words have a vector. Punctuation is not counted, as any language has it."""
    words = Counter(word for each in train for word in each.words if word[:1].isalpha())
    known = sum(n for word, n in words.items() if tokenizer.encode(word).tokens != [UNKNOWN])
    if words and not known:
        raise InputError(
            f"{path} has a vector for none of the training words. Give another glove_file."
        )
    say = log.warning if 2 * known < words.total() else log.info
    say(f"{path} has a vector for {known:,} of the {words.total():,} training words.")


def _rows(path: Path) -> dict[str, np.ndarray]:
    rows: dict[str, np.ndarray] = {}
    width = 0
    with TextFile.of(path).open() as stream:
        for number, line in enumerate(stream, 1):
            cells = line.rstrip().replace("\t", " ").split(" ")
            # word2vec and fastText put the table's size first.
            is_header = number == 1 and len(cells) == 2 and all(map(str.isdigit, cells))
            if is_header or not line.strip():
                continue
            width = width or max(len(cells) - 1, 1)
            try:
                vector = np.array(cells[-width:], np.float32)
            except ValueError:
                vector = np.array([np.nan])
            if len(cells) <= width or not np.isfinite(vector).all():
                raise InputError(
                    f"{path}, line {number:,}: expected a word and {width} numbers, as in GloVe's "
                    "text format. Correct that line, or give another glove_file."
                )
            # A few words of the published files have spaces in them.
            rows.setdefault(" ".join(cells[:-width]), vector)
    return rows

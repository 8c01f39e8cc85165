"""The corpus with a vector for each word. The encoder is frozen, so it runs once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from mlmc.console import log, progress_bar
from mlmc.essays.config import EssayConfig
from mlmc.essays.labels import Document, Label
from mlmc.essays.model import ENCODER, ENCODER_OUTPUTS
from mlmc.essays.nn.encoder import Encoder, lower_layers
from mlmc.essays.training.glove import check_coverage, read_glove
from mlmc.essays.training.targets import token_labels
from mlmc.essays.training.traces import traces_of
from mlmc.essays.vectors import in_groups, word_vectors
from mlmc.essays.windows import WordTokenizer
from mlmc.model.inputs import Arrays
from mlmc.nn.token_vectors import TokenVectors, pretrained_tokenizer
from mlmc.runtime.backends.torch_backend import TorchBackend
from mlmc.training.distil import distil_vectors
from mlmc.training.feature_cache import cached_features
from mlmc.training.vocabulary import learn_vocabulary

_VOCABULARY_SIZE = 20_000


@dataclass(frozen=True, slots=True)
class Example:
    document: Document
    vectors: np.ndarray  # [words, D]


@dataclass(frozen=True, slots=True)
class EssayData:
    tokenizer: WordTokenizer
    encoder: Encoder
    train: Sequence[Example]
    dev: Sequence[Example]
    labels: Sequence[Label]  # the labels that occur in `train`
    tags: Sequence[np.ndarray]  # for each example in `train`, its indices into `labels`
    traces: Sequence[Arrays]  # for `transition`: the oracle's steps through each example in `train`


def prepare(
    config: EssayConfig, train: Sequence[Document], dev: Sequence[Document], device: torch.device
) -> EssayData:
    tokenizer, tokens = _token_vectors(config, train, device)
    encoder = Encoder(tokens)
    backend = TorchBackend({ENCODER: encoder}, {ENCODER: ENCODER_OUTPUTS}, str(device))
    documents, vectors = [*train, *dev], []
    with cached_features(tokens), progress_bar("Encoding", len(documents)) as advance:
        for group in in_groups(documents):
            vectors += word_vectors(group, tokenizer, backend)
            advance(len(group))
    examples = [Example(*each) for each in zip(documents, vectors, strict=True)]

    sequences = [token_labels(document, config.system) for document in train]
    labels = sorted({label for sequence in sequences for label in sequence}, key=str)
    numbers = {label: number for number, label in enumerate(labels)}
    tags = [np.array([numbers[label] for label in sequence]) for sequence in sequences]
    traces = traces_of(train, tags) if config.system == "transition" else []
    return EssayData(
        tokenizer, encoder, examples[: len(train)], examples[len(train) :], labels, tags, traces
    )


def _token_vectors(
    config: EssayConfig, train: Sequence[Document], device: torch.device
) -> tuple[WordTokenizer, TokenVectors]:
    if config.token_vectors == "frozen":
        transformer = lower_layers(config.encoder, config.encoder_layers)
        if (layers := transformer.model.config.num_hidden_layers) < config.encoder_layers:
            log.info(f"{config.encoder} has only {layers} layers, so all of them run.")
        window = min(config.window, transformer.window)
        return WordTokenizer(pretrained_tokenizer(config.encoder), window), transformer
    if config.token_vectors == "glove":
        vocabulary, table = read_glove(Path(config.glove_file))
        check_coverage(Path(config.glove_file), vocabulary, train)
    else:
        vocabulary = learn_vocabulary((" ".join(each.words) for each in train), _VOCABULARY_SIZE)
        weights = np.ones(vocabulary.get_vocab_size(), np.float32)
        table = distil_vectors(vocabulary, weights, config.encoder, config.static_width, device)
    return WordTokenizer(vocabulary, config.window), table

"""Invented inputs for each graph of an essay model, with the outputs that they should give."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlmc.essays.config import EssayConfig
from mlmc.essays.inputs import linker_inputs, stacked, tagger_inputs
from mlmc.essays.labels import KINDS, Component, Document, Role
from mlmc.essays.model import ENCODER, LINKER, STEPPER, TAGGER, EssayModel
from mlmc.essays.moves import FOCUS, Move
from mlmc.essays.vectors import word_vectors
from mlmc.model.inputs import Arrays
from mlmc.model.parity import Probe
from mlmc.runtime.backends.base import Backend
from mlmc.text.spans import Span

# Batches, given as the number of words in each document.
_CHECKED = ((1,), (6,), (31, 2, 17, 11, 5), (70, 41))
_WORDS = ("However", ",", "I", "think", "schools", "should", "teach", "music", "because", "it", ".")
_STRIDE = 5  # the words from the start of one component of a probe to the next


def checking_probes(model: EssayModel, reference: Backend) -> Iterator[Probe]:
    return (probe for lengths in _CHECKED for probe in probes_of(model, reference, lengths))


def probes_of(model: EssayModel, reference: Backend, lengths: Sequence[int]) -> Iterator[Probe]:
    """Make one probe for each graph, from documents of these lengths."""
    random = np.random.default_rng(0)
    documents = [
        Document(random.choice(_WORDS, length).tolist(), role=Role(length % len(Role)))
        for length in lengths
    ]
    windows = [model.tokenizer(each.words).tokens for each in documents]
    rows = [each.ids[: each.lengths[0]] for each in windows]
    inputs = {"token_ids": stacked(rows), "lengths": np.array([*map(len, rows)], np.int32)}
    yield Probe(ENCODER, inputs, reference.run(ENCODER, inputs))

    vectors = word_vectors(documents, model.tokenizer, reference)
    components = [
        [
            Component(Span(first, min(first + first % 4, length - 1)), KINDS[first % len(KINDS)])
            for first in range(0, length, _STRIDE)
        ]
        for length in lengths
    ]
    for member in model.members:
        inputs = tagger_inputs(documents, vectors, member.config.system)
        outputs = reference.run(member.graph(TAGGER), inputs)
        yield Probe(member.graph(TAGGER), inputs, outputs)
        if member.config.system == "joint":
            inputs = {"states": outputs["states"]} | linker_inputs(documents, components)
            yield Probe(member.graph(LINKER), inputs, reference.run(member.graph(LINKER), inputs))
        elif member.config.system == "transition":
            inputs = _stepper_inputs(member.config, len(model.labels), lengths)
            yield Probe(member.graph(STEPPER), inputs, reference.run(member.graph(STEPPER), inputs))


def _stepper_inputs(config: EssayConfig, label_count: int, lengths: Sequence[int]) -> Arrays:
    """One step for each document, of random numbers that depend only on its length."""

    def drawn(stream: int, *shape: int) -> np.ndarray:
        rows = [np.random.default_rng([stream, each]).uniform(-1, 1, shape) for each in lengths]
        return np.array(rows, np.float32)

    return {
        "focus": drawn(0, len(FOCUS), config.width),
        "under": drawn(1, 2 * config.table_width),
        "earlier": drawn(2, 2 * config.table_width),
        "move": np.array(lengths, np.int32) % len(Move),
        "label": np.array(lengths, np.int32) % label_count,
    }

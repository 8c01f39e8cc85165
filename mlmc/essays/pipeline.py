"""From words to components. Batch jobs, evaluation and the choice of epoch all run through here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from mlmc.console import log, progress_bar
from mlmc.errors import InputError
from mlmc.essays.conll import Corpus
from mlmc.essays.decoding import closest_targets, forest, from_tree, parsed, voted
from mlmc.essays.greedy import greedy_trees
from mlmc.essays.inputs import like_lengths, linker_inputs, tagger_inputs
from mlmc.essays.labels import Document, Label
from mlmc.essays.model import ESSAY_MODEL, LINKER, STEPPER, TAGGER, EssayModel, Member
from mlmc.essays.repairs import Repaired, repair
from mlmc.essays.vectors import in_groups, word_vectors
from mlmc.model.crf import viterbi
from mlmc.model.manifest import model_hash
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.text.limits import MAX_CELLS, LimitError

# The parser scores every pair of words, and `joint` every pair of components.
MAX_PARSED_WORDS = 2_000
MAX_COMPONENTS = int(MAX_CELLS**0.5)


class EssayPipeline:
    def __init__(self, model: EssayModel, backend: Backend, hash: str = "") -> None:
        self.model, self.backend, self.model_hash = model, backend, hash

    @classmethod
    def open(cls, folder: Path, threads: int | None = None) -> "EssayPipeline":
        manifest = ESSAY_MODEL.read(folder)
        model = EssayModel.load(folder, manifest)
        return cls(model, OnnxBackend(model.graphs(folder), threads), model_hash(manifest))

    def mine(self, documents: Sequence[Document]) -> Iterator[Repaired]:
        """Yield a result for each document. No document may be empty. Raises `LimitError`."""
        for document in documents:
            _refuse_too_long(document, self.model.config.system)
        for group in in_groups(documents):
            yield from self.from_vectors(
                group, word_vectors(group, self.model.tokenizer, self.backend)
            )

    def mine_corpus(self, corpus: Corpus) -> list[Repaired]:
        level = self.model.config.level
        if corpus.level != level:
            log.warning(
                f"The model was trained on {level}s, and {corpus.path} seems to hold "
                f"{corpus.level}s."
            )
        refuse_long_documents(corpus, self.model.config.system)
        results = []
        try:
            with progress_bar(f"{level.capitalize()}s", len(corpus.documents)) as advance:
                for result in self.mine(corpus.documents):
                    results.append(result)
                    advance(1)
        except LimitError as error:
            raise InputError(f"{corpus.path}: {error} Split that text.") from error
        return results

    def from_vectors(
        self, documents: Sequence[Document], vectors: Sequence[np.ndarray]
    ) -> list[Repaired]:
        results = {}
        for batch in like_lengths(
            [len(each.words) for each in documents], self.backend.budget.tokens
        ):
            texts = [documents[index] for index in batch]
            inputs = tagger_inputs(texts, [vectors[i] for i in batch], self.model.config.system)
            opinions = [
                self._decode(member, texts, self.backend.run(member.graph(TAGGER), inputs))
                for member in self.model.members
            ]
            for index, *each in zip(batch, *opinions, strict=True):
                results[index] = voted(each, len(documents[index].words))
        return [results[index] for index in range(len(documents))]

    def _decode(
        self, member: Member, documents: Sequence[Document], scores: dict[str, np.ndarray]
    ) -> list[Repaired]:
        lengths, labels = [len(each.words) for each in documents], self.model.labels
        if member.config.system == "parser":
            arcs, own, heads = (scores[name] for name in ("arcs", "emissions", "head_emissions"))
            return [
                parsed(arcs[row, :size, :size], own[row, :size], heads[row, :size], labels)
                for row, size in enumerate(lengths)
            ]
        if member.config.system == "transition":
            step = partial(self.backend.run, member.graph(STEPPER))
            trees = greedy_trees(step, scores["states"], lengths, member.config.table_width)
            return [from_tree(*tree, labels) for tree in trees]
        found = tagged(member, labels, scores["emissions"], lengths)
        if member.config.system != "joint":
            return found
        # Run the linker on one document at a time, so that no table is padded to another's size.
        return [
            self._link(member, document, each, states) if each.components else each
            for document, each, states in zip(documents, found, scores["states"], strict=True)
        ]

    def _link(
        self, member: Member, document: Document, found: Repaired, states: np.ndarray
    ) -> Repaired:
        if len(found.components) > MAX_COMPONENTS:
            raise LimitError(
                f"One {member.config.level} has {len(found.components):,} components; the limit is "
                f"{MAX_COMPONENTS:,}, which make a table of {MAX_CELLS:,} cells."
            )
        inputs = linker_inputs([document], [found.components])
        inputs["states"] = states[None, : len(document.words)]
        scores = self.backend.run(member.graph(LINKER), inputs)
        decode = forest if member.config.decoding == "forest" else closest_targets
        spans = [each.span for each in found.components]
        tables = (scores[name][0] for name in ("kinds", "links", "opposes"))
        return replace(found, components=decode(spans, *tables))


def tagged(
    member: Member, labels: Sequence[Label], emissions: np.ndarray, lengths: Sequence[int]
) -> list[Repaired]:
    tags = (
        viterbi(emissions, np.array(lengths), member.transitions)
        if member.transitions
        else emissions.argmax(axis=2)
    )
    return [
        repair([labels[tag] for tag in row[:length]])
        for row, length in zip(tags.tolist(), lengths, strict=True)
    ]


def refuse_long_documents(corpus: Corpus, system: str) -> None:
    for document, line in zip(corpus.documents, corpus.lines, strict=True):
        try:
            _refuse_too_long(document, system)
        except LimitError as error:
            raise InputError(f"{corpus.path}, line {line:,}: {error} Split that text.") from error


def _refuse_too_long(document: Document, system: str) -> None:
    if system == "parser" and len(document.words) > MAX_PARSED_WORDS:
        raise LimitError(
            f"The parser would read {len(document.words):,} words at once; its limit is "
            f"{MAX_PARSED_WORDS:,}."
        )

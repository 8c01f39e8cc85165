"""From texts to analyses. Batch jobs, evaluation and the choice of epoch all run through here."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlmc.errors import InputError, MlmcError
from mlmc.model.analysis import Analysis, Exchange, Failure
from mlmc.model.batching import sentence_batches, table_batches
from mlmc.model.bundle import ENCODER, MEAN_VECTORS, TABLE, place_in_batch
from mlmc.model.decoding import decode
from mlmc.model.inputs import (
    Arrays,
    Encoded,
    SentencePool,
    Side,
    Tokenized,
    padded_sides,
    table_inputs,
)
from mlmc.model.sides import Sides
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.choice import OpenModel, open_model
from mlmc.runtime.faults import row_fault
from mlmc.runtime.options import RunOptions
from mlmc.runtime.tally import Tally
from mlmc.text.passage import Passage

# Reviews go through the stages in groups of about this many tokens and cells, to bound memory.
_GROUP_COST = 1_000_000
_PROBE_REVIEW, _PROBE_REBUTTAL = "It is slow. Why?", "We made it faster. See the table. Thanks."


class Pipeline:
    def __init__(self, model: OpenModel) -> None:
        self.host, self.backend = model.host, model.backend
        self.model_hash, self.notices = model.hash, model.notices

    @classmethod
    def open(cls, options: RunOptions, backend: Backend | None = None) -> "Pipeline":
        if options.threshold is not None and not 0 <= options.threshold <= 1:
            raise InputError(f"The threshold must be from 0 to 1, but it is {options.threshold}.")
        model = open_model(options, backend)
        if options.threshold is not None:
            pairing = replace(model.host.pairing, threshold=options.threshold)
            model = replace(model, host=replace(model.host, pairing=pairing))
        return cls(model)

    @property
    def backend_name(self) -> str:
        return self.backend.name

    @property
    def threshold(self) -> float | None:
        return self.host.pairing.threshold

    @property
    def counters(self) -> Counter[Tally]:
        return self.backend.counters

    def analyse(
        self, exchanges: Sequence[Exchange], sides: Sides | None = None
    ) -> list[Analysis | Failure]:
        """One result for each exchange. A fault in one review costs no other."""
        sides = sides or Sides(self.host)
        results: dict[int, Analysis | Failure] = {}
        group: dict[int, Tokenized] = {}
        cost = 0
        for index, exchange in enumerate(exchanges):
            review = self._tokenize(exchange, sides)
            if isinstance(review, Failure):
                results[index] = review
            else:
                group[index] = review
                cost += len(review.tokens.ids) + review.shape[0] * review.shape[1]
            if group and (cost > _GROUP_COST or index == len(exchanges) - 1):
                results.update(zip(group, self._isolated(list(group.values())), strict=True))
                group, cost = {}, 0
        return [results[index] for index in range(len(exchanges))]

    def _tokenize(self, exchange: Exchange, sides: Sides) -> Tokenized | Failure:
        try:
            review = sides.of(exchange.review, "review")
            rebuttal = sides.of(exchange.rebuttal, "rebuttal")
            return Tokenized.of_sides(review, rebuttal, exchange.points)
        except Exception as error:
            return self._failure(error)

    def _isolated(self, reviews: list[Tokenized]) -> Sequence[Analysis | Failure]:
        try:
            return decode(reviews, self.run_network(reviews), self.host)
        except MlmcError:
            raise
        except Exception as error:
            if len(reviews) == 1:
                return [self._failure(error)]
            return [result for review in reviews for result in self._isolated([review])]

    def _failure(self, error: Exception) -> Failure:
        return Failure(row_fault(error, "review", self._probe))

    def _probe(self) -> None:
        reviews = [Tokenized.of(Passage.of(_PROBE_REVIEW), Passage.of(_PROBE_REBUTTAL), self.host)]
        decode(reviews, self.run_network(reviews), self.host)

    def run_network(self, reviews: Sequence[Tokenized]) -> list[Arrays]:
        """The table graph's outputs for each review, without padding, and its mean vectors."""
        states, mean_vectors = self._encode(reviews)
        batches = list(table_batches([review.shape for review in reviews], self.backend.budget))

        def inputs() -> Iterator[Arrays]:
            for members, shape in batches:
                shapes = [reviews[member].shape for member in members]
                cues = [reviews[member].cues(mean_vectors[member], self.host) for member in members]
                heights = [rows for rows, _ in shapes]
                sides = padded_sides("states", [states[m] for m in members], heights, shape)
                yield sides | table_inputs(self.host.config, shapes, cues, shape)

        results: dict[int, Arrays] = {}
        for (members, _), outputs in zip(
            batches, self.backend.run_all(TABLE, inputs()), strict=True
        ):
            for row, member in enumerate(members):
                results[member] = {
                    name: array[place_in_batch(name, row, reviews[member].shape)]
                    for name, array in outputs.items()
                } | {MEAN_VECTORS: mean_vectors[member]}
        return [results[index] for index in range(len(reviews))]

    def _encode(self, reviews: Sequence[Tokenized]) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The states and the mean vectors of each review's I + J sentences."""
        sides = dict.fromkeys(side for review in reviews for side in review.sides)
        if new := [side for side in sides if side.encoded is None]:
            self._encode_sides(new)
        Side.lay_out(sides)
        pairs = [[side.encoded for side in review.sides if side.encoded] for review in reviews]
        states = [np.concatenate([each.states for each in pair]) for pair in pairs]
        return states, [np.concatenate([each.mean_vectors for each in pair]) for pair in pairs]

    def _encode_sides(self, sides: Sequence[Side]) -> None:
        pool = SentencePool([side.tokens for side in sides])
        distinct, copies = np.unique(pool.first_copies(), return_inverse=True)
        window, budget = self.host.config.max_tokens, self.backend.budget
        batches = list(sentence_batches(pool.lengths[distinct], window, budget))
        inputs = (pool.encoder_inputs(distinct[members], width) for members, width in batches)
        outputs = list(self.backend.run_all(ENCODER, inputs))
        order = np.argsort(np.concatenate([members for members, _ in batches]))[copies]
        states, mean_vectors = (
            np.concatenate([output[name] for output in outputs])
            for name in ("states", MEAN_VECTORS)
        )
        for side, rows in zip(sides, pool.by_review(order), strict=True):
            side.encoded = Encoded(states.take(rows, axis=0), mean_vectors.take(rows, axis=0))

"""Argument pair extraction as a task for the training loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log
from pathlib import Path
from random import Random
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from mlmc.console import progress_bar
from mlmc.evaluation.by_characters import score_findings
from mlmc.evaluation.measures import Counts, score_review, total
from mlmc.evaluation.running import analyse_labelled
from mlmc.model.analysis import Analysis
from mlmc.model.batching import Budget, Shape, sentence_batches
from mlmc.model.findings import findings_of
from mlmc.model.host import HostModel
from mlmc.model.inputs import Arrays, SentencePool, Side, Tokenized, padded_sides, table_inputs
from mlmc.model.pairing import Pairing
from mlmc.nn.checkpoint import Checkpoint
from mlmc.nn.network import Network
from mlmc.nn.predictors import BioCRF
from mlmc.runtime.backends.choice import OpenModel
from mlmc.runtime.backends.torch_backend import TorchBackend
from mlmc.runtime.pipeline import Pipeline
from mlmc.text.annotated import AnnotatedReview
from mlmc.text.labelled import LabelledReview
from mlmc.training.augment import augmented, augmented_letter, perhaps_cropped
from mlmc.training.calibration import fit_pairing, with_open_score
from mlmc.training.data import TrainingData
from mlmc.training.editing import resplit, without_an_answer
from mlmc.training.loop import EpochFigures
from mlmc.training.losses import attention_loss, binary_loss, class_loss, sequence_loss
from mlmc.training.targets import UNKNOWN, Targets, targets_of

_CHOOSING = ("pair_f1", "overlap_pair_f1", "no_answer_found_f1")
_GPU_BUDGET = Budget(tokens=16_384, cells=0, steps_per_doubling=1)
_CPU_BUDGET = Budget(tokens=16_384, cells=0, steps_per_doubling=2)
# Static vectors need little arithmetic, so on a CPU their batches should stay in its cache.
_CACHED_BUDGET = Budget(tokens=3_072, cells=0, steps_per_doubling=2)
_UNPADDED = Budget(tokens=2_048, cells=0, steps_per_doubling=1_024, smallest_step=1)
_CELLS_PER_REVIEW = 2_500  # a batch of larger tables holds fewer of them


@dataclass(frozen=True)
class PairLearner:
    network: Network
    host: HostModel
    data: TrainingData
    device: torch.device
    folder: Path
    provenance: dict[str, Any]

    @property
    def objective(self) -> str:
        return "mean_f1" if any(r.kinds is not None for r in self.data.dev) else "pair_f1"

    def fill_cache(self) -> None:
        """Run a frozen encoder over all the labelled sentences, in batches with no padding."""
        reviews = [*self.data.labelled, *self.data.annotated, *self.data.dev]
        pool = SentencePool([Tokenized.of(r.review, r.rebuttal, self.host).tokens for r in reviews])
        distinct, window = np.unique(pool.first_copies()), self.host.config.max_tokens
        batches = list(sentence_batches(pool.lengths[distinct], window, _UNPADDED))
        with progress_bar("Encoding", len(batches)) as advance:
            for members, width in batches:
                ids = self._tensors(pool.encoder_inputs(distinct[members], width))["token_ids"]
                self.network.embedder.tokens(ids, torch.ones_like(ids, dtype=torch.bool))
                advance(1)

    def batches(self, epoch: int, random: Random) -> list[list[LabelledReview]]:
        config = self.host.config
        labelled = list(self.data.labelled)
        if epoch >= config.epochs - int(config.epochs * config.final_share):
            labelled = [each for each in labelled if not each.old_labels] or labelled
        if 0 < config.rr_per_epoch < len(labelled):
            labelled = random.sample(labelled, config.rr_per_epoch)
        # The notes shrink with the last epochs' RR reviews, unless other labels outweigh them.
        has_rr_only = labelled and not self.data.annotated and not config.rr_per_epoch
        share = len(labelled) / len(self.data.labelled) if has_rr_only else 1
        notes = min(round(config.notes_per_epoch * share), len(self.data.derived))
        reviews = [*labelled, *random.sample(list(self.data.derived), notes), *self.data.annotated]
        count = min(config.letters_per_epoch, len(self.data.letters))
        letters = random.sample(list(self.data.letters), count)
        if epoch >= config.epochs - config.cropped_epochs:
            reviews = [perhaps_cropped(each, config, random) for each in reviews]
        examples = [augmented(each, config, random) for each in reviews]
        examples += [augmented_letter(each, config, random) for each in letters]
        return _like_shapes(examples, config.batch_size, random)

    def loss(self, batch: Sequence[LabelledReview]) -> Tensor:
        config = self.host.config
        reviews = [Tokenized.of(each.review, each.rebuttal, self.host) for each in batch]
        shapes = [review.shape for review in reviews]
        heights, shape = [rows for rows, _ in shapes], tuple(np.max(shapes, axis=0).tolist())
        states, mean_vectors = self._embed(reviews)

        Side.lay_out(side for review in reviews for side in review.sides)
        cues = [
            review.cues(each, self.host) for review, each in zip(reviews, mean_vectors, strict=True)
        ]
        for example, each in zip(batch, cues, strict=True):
            if each is not None:
                each.sentences[:, config.cues.sentences.index("has_old_labels")] = (
                    example.old_labels
                )
        inputs = self._tensors(table_inputs(config, shapes, cues, shape))
        sides = states.split([size for each in shapes for size in each])
        review_states, rebuttal_states = (
            nn.utils.rnn.pad_sequence(list(sides[side::2]), batch_first=True) for side in range(2)
        )
        scores = self.network.table.score(review_states, rebuttal_states, **inputs)

        targets = [targets_of(example) for example in batch]
        allowed = self._tensors(padded_sides("tags", [t.allowed for t in targets], heights, shape))
        table = np.full((len(batch), *shape), np.nan, np.float32)
        for padded_table, target, (rows, columns) in zip(table, targets, shapes, strict=True):
            padded_table[:rows, :columns] = target.cells
        cells = torch.as_tensor(table, device=self.device)
        crfs = self.network.crfs[0], self.network.crfs[-1]
        loss = config.pair_weight * binary_loss(scores.cell_logits, cells)
        loss += config.attention_weight * attention_loss(
            scores.attention, cells, config.attention_decay
        )
        for side, crf, emissions in zip(
            ("review", "rebuttal"), crfs, scores.emissions, strict=True
        ):
            loss += sequence_loss(
                crf, emissions, inputs[f"{side}_lengths"], allowed[f"{side}_tags"]
            )
        if scores.heads:
            loss += self._head_loss(scores.heads, targets, shapes, shape)
        return loss / config.batch_size

    def _head_loss(
        self,
        heads: Sequence[Tensor],
        targets: Sequence[Targets],
        shapes: Sequence[Shape],
        shape: Shape,
    ) -> Tensor:
        is_open = np.full((len(targets), shape[0], 1), np.nan, np.float32)
        kinds, actions = (np.full((len(targets), size), UNKNOWN) for size in shape)
        for row, (target, (rows, columns)) in enumerate(zip(targets, shapes, strict=True)):
            is_open[row, :rows, 0] = target.is_open
            kinds[row, :rows], actions[row, :columns] = np.split(target.classes, [rows])
        wanted = [torch.as_tensor(each, device=self.device) for each in (is_open, kinds, actions)]
        config = self.host.config
        return config.open_weight * binary_loss(heads[0], wanted[0]) + config.category_weight * (
            class_loss(heads[1], wanted[1], UNKNOWN) + class_loss(heads[2], wanted[2], UNKNOWN)
        )

    def _embed(self, reviews: Sequence[Tokenized]) -> tuple[Tensor, list[np.ndarray]]:
        pool = SentencePool([review.tokens for review in reviews])
        batches = self._sentence_batches(pool.lengths)
        outputs = [self.network.embedder(**self._tensors(pool.encoder_inputs(*b))) for b in batches]
        order = np.argsort(np.concatenate([sentences for sentences, _ in batches]))
        states, mean_vectors = (
            torch.cat(parts).index_select(0, torch.as_tensor(order, device=self.device))
            for parts in zip(*outputs, strict=True)
        )
        return states, pool.by_review(mean_vectors.detach().cpu().numpy())

    def _sentence_batches(self, lengths: np.ndarray) -> list[tuple[np.ndarray, int]]:
        config, on_gpu = self.host.config, self.device.type == "cuda"
        # On a GPU, padding a few sentences costs less than an LSTM's steps in several batches.
        if on_gpu and len(lengths) * lengths.max() <= _GPU_BUDGET.tokens:
            return [(np.arange(len(lengths)), int(lengths.max()))]
        on_cpu = _CACHED_BUDGET if config.token_vectors == "static" else _CPU_BUDGET
        return list(sentence_batches(lengths, config.max_tokens, _GPU_BUDGET if on_gpu else on_cpu))

    def _tensors(self, arrays: Arrays) -> dict[str, Tensor]:
        return {name: torch.as_tensor(array, device=self.device) for name, array in arrays.items()}

    def independent_parts(self) -> list[list[nn.Parameter]]:
        return self.network.independent_parts()

    def after_step(self) -> None:
        for crf in self.network.crfs:
            cast(BioCRF, crf).forbid()

    def evaluate(self) -> EpochFigures:
        """Each kind of dev file has its own measures. The mean of `_CHOOSING` picks the epoch."""
        results = list(zip(self.data.dev, self._analyse(self.data.dev), strict=True))
        figures = {}
        if scores := [score_review(*each) for each in results if each[0].kinds is None]:
            figures = _f1_of(scores, ("argument", "sentence_pair", "pair"))
        if scores := [
            score_findings(AnnotatedReview.of(gold), findings_of(found))
            for gold, found in results
            if gold.kinds is not None
        ]:
            figures |= _f1_of(scores, ("overlap_pair", "no_answer_found"))
            chosen = [figures[name] for name in _CHOOSING if name in figures]
            figures["mean_f1"] = sum(chosen) / len(chosen)
        return figures

    def save(self, history: Sequence[EpochFigures], finished: bool = False) -> None:
        pairing = self._calibrated()
        best = max(reversed(history), key=lambda figures: figures[self.objective])
        training = self.provenance | {"finished": finished, "best": best, "history": list(history)}
        Checkpoint(self._host(pairing), self.network, training).save(self.folder)

    def _calibrated(self) -> Pairing:
        config, pairing = self.host.config, Pairing()
        if config.pairing == "majority" and not config.point_heads:
            return pairing
        natural = list(zip(self.data.dev, self._analyse(self.data.dev), strict=True))
        # RR leaves a quarter of its points with no answer, many of them no real points.
        for_open = [each for each in natural if each[0].kinds is not None] or natural
        shortened = [
            resplit(without_an_answer(each, Random(each.id)), config.restores_layout)
            for each, _ in for_open
            if config.point_heads and config.drop_answers
        ]
        edited = list(zip(shortened, self._analyse(shortened), strict=True))
        if config.pairing != "majority":
            pairing = fit_pairing(natural, config.pairing, edited)
        return with_open_score(pairing, for_open, edited) if config.point_heads else pairing

    def _host(self, pairing: Pairing) -> HostModel:
        return replace(self.host, transitions=self.network.transitions(), pairing=pairing)

    def _analyse(self, reviews: Sequence[LabelledReview]) -> list[Analysis]:
        backend = TorchBackend.of(self.network, str(self.device))
        return analyse_labelled(Pipeline(OpenModel(self._host(Pairing()), backend)), reviews)


def _f1_of(scores: Sequence[dict[str, Counts]], measures: Sequence[str]) -> EpochFigures:
    return {f"{name}_f1": total(score[name] for score in scores).f1 for name in measures}


def _like_shapes(
    examples: list[LabelledReview], batch_size: int, random: Random
) -> list[list[LabelledReview]]:
    """Group reviews of similar size into batches, to save padding, and shuffle the batches."""
    offset = random.random()
    random.shuffle(examples)
    examples.sort(
        key=lambda each: (
            int(offset + 3 * log(len(each.review) + 4)),
            len(each.rebuttal) * random.uniform(0.85, 1.15),
        )
    )
    batches: list[list[LabelledReview]] = [[]]
    for example in examples:
        grown = [*batches[-1], example]
        cells = len(grown) * max(len(e.review) for e in grown) * max(len(e.rebuttal) for e in grown)
        if len(grown) > 1 and (len(grown) > batch_size or cells > batch_size * _CELLS_PER_REVIEW):
            batches.append([example])
        else:
            batches[-1] = grown
    random.shuffle(batches)
    return batches

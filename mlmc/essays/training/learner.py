"""Argument mining as a task for the training loop, for each of the systems."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional

from mlmc.errors import InputError
from mlmc.essays.config import stored_config
from mlmc.essays.inputs import like_lengths, linker_inputs, stacked, tagger_inputs
from mlmc.essays.model import EssayModel
from mlmc.essays.moves import Move
from mlmc.essays.nn.network import EssayNetwork
from mlmc.essays.nn.taggers import Parser, WordStates
from mlmc.essays.pipeline import EssayPipeline, tagged
from mlmc.essays.scoring import score_document
from mlmc.essays.training.data import EssayData, Example
from mlmc.essays.training.targets import UNKNOWN, gold_share, table_targets, token_heads
from mlmc.essays.training.traces import stacked_traces
from mlmc.evaluation.measures import total
from mlmc.model.crf import FORBIDDEN
from mlmc.model.entries import Section, is_number
from mlmc.model.inputs import Arrays
from mlmc.model.manifest import WEIGHTS, Format
from mlmc.nn.checkpoint import trainable_weights
from mlmc.nn.lstm import mask_of, take
from mlmc.runtime.backends.torch_backend import TorchBackend
from mlmc.text.limits import LimitError
from mlmc.training.loop import EpochFigures

OBJECTIVE = "mean_f1"


def _check_manifest(manifest: Section) -> list[str]:
    stored_config(manifest.section("config"), manifest.value("format_version"))
    manifest.text("identity")
    history = manifest.value("history")
    epochs = history if isinstance(history, list) else []
    if not epochs or not all(isinstance(e, dict) and is_number(e.get(OBJECTIVE)) for e in epochs):
        raise manifest.wrong("history", f"a list of epochs, each with its {OBJECTIVE}")
    return [WEIGHTS]


ESSAY_CHECKPOINT = Format(
    name="checkpoint for essays",
    file="member.json",
    version=1,
    made_by="mlmc essays train",
    keys=("config", "history", "identity"),
    check=_check_manifest,
    task="essays",
)


@dataclass(frozen=True, slots=True)
class Batch:
    examples: Sequence[Example]
    tags: np.ndarray  # [B, N]
    # For `joint`: whether each example's table has the gold components. None in pre-training.
    from_gold: Sequence[bool] | None
    traces: Sequence[Arrays]  # for `transition`


@dataclass(frozen=True)
class EssayLearner:
    network: EssayNetwork
    data: EssayData
    device: torch.device
    folder: Path
    identity: str
    objective: str = OBJECTIVE

    def batches(self, epoch: int, random: Random) -> list[Batch]:
        config, train = self.network.config, self.data.train
        # A run too short for its pre-training still trains the linker in its last epoch.
        linking = epoch - min(config.pretraining_epochs, config.epochs - 1)
        share = gold_share(linking, config.sampling_decay)
        lengths = [len(each.document.words) * random.uniform(0.9, 1.1) for each in train]
        batches = [
            Batch(
                [train[member] for member in members],
                stacked([self.data.tags[member] for member in members], np.int64),
                [random.random() < share for _ in members] if linking >= 0 else None,
                [self.data.traces[member] for member in members if self.data.traces],
            )
            for members in like_lengths(lengths, config.batch_words)
        ]
        random.shuffle(batches)
        return batches

    def loss(self, batch: Batch) -> Tensor:
        """The loss per hundred words, so that the loop's gradient clipping suits any batch size."""
        network, config = self.network, self.network.config
        documents = [each.document for each in batch.examples]
        vectors = [each.vectors for each in batch.examples]
        inputs = self._on_device(tagger_inputs(documents, vectors, config.system))
        tags = torch.as_tensor(batch.tags, device=self.device)
        mask = mask_of(inputs["lengths"], tags.shape[1])
        if isinstance(network.tagger, Parser):
            loss = self._parser_loss(batch, inputs, tags, mask)
        elif isinstance(network.tagger, WordStates):
            loss = self._transition_loss(batch, network.tagger.context(**inputs))
        else:
            states = network.tagger.context(**inputs)
            emissions = network.tagger.output(states)
            loss = (
                network.crf.loss(emissions, tags, mask)
                if network.crf
                else _cross_entropy(emissions[mask], tags[mask])
            )
            for head, parts in zip(network.auxiliary, network.auxiliary_tags, strict=True):
                wanted = tags.new_tensor(parts)[tags[mask]]
                loss += config.auxiliary_weight * _cross_entropy(head(states[mask]), wanted)
            loss += config.link_weight * self._table_loss(batch, emissions, states)
        return loss * 100 / config.batch_words

    def _parser_loss(
        self, batch: Batch, inputs: dict[str, Tensor], tags: Tensor, mask: Tensor
    ) -> Tensor:
        arcs, emissions, head_emissions = self.network.tagger(**inputs)
        rows = [token_heads(each.document) for each in batch.examples]
        heads = torch.as_tensor(stacked(rows, np.int64), device=self.device)
        arc_loss = _cross_entropy(arcs.masked_fill(~mask[:, None], FORBIDDEN)[mask], heads[mask])
        label_loss = _cross_entropy((emissions + take(head_emissions, heads))[mask], tags[mask])
        return label_loss + self.network.config.link_weight * arc_loss

    def _transition_loss(self, batch: Batch, states: Tensor) -> Tensor:
        assert self.network.stepper is not None
        steps = self._on_device(stacked_traces(batch.traces))
        chosen = steps["depths"] > 0
        forbidden = steps.pop("allowed")[chosen] == 0
        move_scores, label_scores = self.network.stepper.along(states, **steps)
        moves, labels = steps["moves"][chosen], steps["labels"][chosen]
        move_loss = _cross_entropy(move_scores.masked_fill(forbidden, FORBIDDEN), moves)
        label_loss = _cross_entropy(label_scores, labels.masked_fill(moves == Move.SHIFT, UNKNOWN))
        return label_loss + self.network.config.link_weight * move_loss

    def _table_loss(self, batch: Batch, emissions: Tensor, states: Tensor) -> Tensor | float:
        if self.network.linker is None or batch.from_gold is None:
            return 0.0
        documents = [each.document for each in batch.examples]
        lengths = [len(each.words) for each in documents]
        predicted = tagged(
            self.network.member, self.data.labels, emissions.detach().cpu().numpy(), lengths
        )
        found = [
            (document if from_gold else guess).components
            for document, guess, from_gold in zip(
                documents, predicted, batch.from_gold, strict=True
            )
        ]
        rows = [row for row, components in enumerate(found) if components]
        if not rows:
            return 0.0
        inputs = self._on_device(
            linker_inputs([documents[row] for row in rows], [found[row] for row in rows])
        )
        kinds, links, opposes = self.network.linker(states[rows], **inputs)

        real = mask_of(inputs["counts"], kinds.shape[1])
        targets = np.concatenate([table_targets(found[r], documents[r].components) for r in rows])
        kind, head, stance = torch.as_tensor(targets, device=self.device).unbind(1)
        links = links.masked_fill(~real[:, None], FORBIDDEN)[real]
        loss = _cross_entropy(kinds[real], kind) + _cross_entropy(links, head)
        known = stance != UNKNOWN
        loss += _binary_entropy(opposes[real][known, head[known]], stance[known])
        if self.network.config.decoding == "closest":
            known = head != UNKNOWN
            loss += _binary_entropy(links[known], functional.one_hot(head[known], links.shape[1]))
        return loss

    def _on_device(self, arrays: Arrays) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}

    def independent_parts(self) -> list[list[nn.Parameter]]:
        return [list(self.network.parameters())]

    def after_step(self) -> None:
        """Do nothing. This CRF forbids no transitions, since invalid labels are repaired later."""

    def pipeline(self) -> EssayPipeline:
        """The network as it is now, run in torch. It has no encoder, and so needs word vectors."""
        model = EssayModel(self.data.tokenizer, self.data.labels, [self.network.member])
        backend = TorchBackend(self.network.graphs, model.outputs, str(self.device))
        return EssayPipeline(model, backend)

    def evaluate(self) -> EpochFigures:
        return dev_figures(self.pipeline(), self.data.dev)

    def save(self, history: Sequence[EpochFigures]) -> None:
        (self.folder / WEIGHTS).write_bytes(save(trainable_weights(self.network)))
        entries = {"config": asdict(self.network.config), "history": list(history)}
        ESSAY_CHECKPOINT.write(self.folder, [WEIGHTS], entries | {"identity": self.identity})


def dev_figures(pipeline: EssayPipeline, dev: Sequence[Example]) -> EpochFigures:
    try:
        found = pipeline.from_vectors([e.document for e in dev], [e.vectors for e in dev])
    except LimitError as error:
        raise InputError(f"The dev file cannot be scored. {error} Split that text.") from error
    scores = [
        score_document(example.document.components, each.components)
        for example, each in zip(dev, found, strict=True)
    ]
    figures = {
        f"{measure}_f1_100": total(score[measure, "100"] for score in scores).f1
        for measure in ("component", "relation")
    }
    return figures | {OBJECTIVE: sum(figures.values()) / 2}


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.cross_entropy(logits, wanted, ignore_index=UNKNOWN, reduction="sum")


def _binary_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, wanted.float(), reduction="sum")

"""The training loop that every task uses. It is seeded, and can resume after any epoch."""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Protocol

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from mlmc.console import log, progress_bar
from mlmc.errors import MlmcError
from mlmc.files import atomic_file
from mlmc.model.manifest import RESUME_FILE
from mlmc.nn.checkpoint import load_trainable_weights, trainable_weights

_WARM_UP = 0.05
_PRETRAINED = ".tokens.model."

EpochFigures = dict[str, float]


class Learner(Protocol):
    @property
    def network(self) -> nn.Module: ...

    @property
    def objective(self) -> str:
        """The name of the figure from `evaluate` by which the best epoch is chosen."""

    def batches(self, epoch: int, random: Random) -> Sequence[Any]: ...

    def loss(self, batch: Any) -> Tensor: ...

    def independent_parts(self) -> Sequence[Sequence[nn.Parameter]]:
        """Groups of parameters whose gradients are clipped separately."""

    def after_step(self) -> None: ...

    def evaluate(self) -> EpochFigures: ...

    def save(self, history: Sequence[EpochFigures]) -> None:
        """Write the network, which now holds the best weights."""


class Schedule(Protocol):
    @property
    def epochs(self) -> int: ...
    @property
    def learning_rate(self) -> float: ...
    @property
    def encoder_learning_rate(self) -> float: ...
    @property
    def schedule(self) -> str: ...
    @property
    def weight_decay(self) -> float: ...
    @property
    def averaging(self) -> float: ...
    @property
    def seed(self) -> int: ...


@dataclass
class _State:
    current: dict[str, Tensor]
    average: dict[str, Tensor]
    best: dict[str, Tensor]
    history: list[EpochFigures]
    steps: int = 0


def unfinished_run(folder: Path) -> str | None:
    """The identity of the run that stopped in `folder`, if one did."""
    if not (folder / RESUME_FILE).is_file():
        return None
    with safe_open(folder / RESUME_FILE, "pt") as file:
        return str(file.metadata()["identity"])


def mark_unfinished(folder: Path, identity: str) -> None:
    """Mark `folder` as unfinished, for a run that trains its networks in subfolders."""
    with atomic_file(folder / RESUME_FILE) as draft:
        draft.write_bytes(save({}, {"identity": identity}))


def fit(learner: Learner, settings: Schedule, folder: Path, identity: str) -> list[EpochFigures]:
    """Train, leave the network with its best weights on dev, and return each epoch's figures.

    The caller deletes `RESUME_FILE` once it has written its final checkpoint.
    """
    network, objective = learner.network, learner.objective
    parameters = {name: each for name, each in network.named_parameters() if each.requires_grad}
    optimizer = _optimizer(parameters, settings)
    if unfinished_run(folder) == identity:
        state = _resume(folder, optimizer)
        log.info(f"Resuming after epoch {len(state.history)}.")
    else:
        current, average, best = (trainable_weights(network) for _ in range(3))
        state = _State(current, average, best, history=[])
    state.average = {name: state.average[name].to(each.device) for name, each in parameters.items()}

    for epoch in range(len(state.history), settings.epochs):
        started = time.monotonic()
        load_trainable_weights(network, state.current)
        loss = _train_epoch(learner, settings, epoch, optimizer, parameters, state)
        state.current = trainable_weights(network)
        load_trainable_weights(network, state.average)
        network.eval()
        on_dev = learner.evaluate()
        figures = {"epoch": epoch + 1, "loss": loss} | on_dev
        is_best = all(figures[objective] >= each[objective] for each in state.history)
        state.history.append(figures)
        if is_best:
            state.best = trainable_weights(network)
        _save_state(folder, identity, state, optimizer)
        if is_best:
            learner.save(state.history)
        scores = ", ".join(f"{name} {value:.1f}" for name, value in on_dev.items())
        log.info(
            f"Epoch {epoch + 1}/{settings.epochs}: loss {loss:.2f}; dev {scores}; "
            f"{time.monotonic() - started:.0f} s" + " (best)" * is_best
        )
    load_trainable_weights(network, state.best)
    network.eval()
    return state.history


def _optimizer(parameters: dict[str, nn.Parameter], settings: Schedule) -> torch.optim.Optimizer:
    groups = [
        {"params": members, "peak": rate}
        for pretrained, rate in (
            (False, settings.learning_rate),
            (True, settings.encoder_learning_rate),
        )
        if (members := [p for name, p in parameters.items() if (_PRETRAINED in name) == pretrained])
    ]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)


def _train_epoch(
    learner: Learner,
    settings: Schedule,
    epoch: int,
    optimizer: torch.optim.Optimizer,
    parameters: dict[str, nn.Parameter],
    state: _State,
) -> float:
    # Seeding each epoch afresh makes a resumed run equal to an unbroken one.
    random = Random(f"{settings.seed}/{epoch}")
    torch.manual_seed(random.getrandbits(63))
    batches, parts = learner.batches(epoch, random), learner.independent_parts()
    learner.network.train()
    total = 0.0
    with progress_bar(f"Epoch {epoch + 1}/{settings.epochs}", len(batches)) as advance:
        for index, batch in enumerate(batches):
            done = (epoch + (index + 0.5) / len(batches)) / settings.epochs
            share = min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
            for group in optimizer.param_groups:
                group["lr"] = group["peak"] * (share if settings.schedule == "linear" else 1)
            loss = learner.loss(batch)
            if not loss.isfinite():
                raise MlmcError(f"The loss diverged in epoch {epoch + 1}. Lower the learning_rate.")
            optimizer.zero_grad()
            loss.backward()
            for part in parts:
                nn.utils.clip_grad_norm_(part, 1.0)
            optimizer.step()
            learner.after_step()
            state.steps += 1
            # The average forgets faster in the first steps, so that the random initial weights soon
            # drop out of it.
            keep = min(settings.averaging, state.steps / (state.steps + 9))
            for name, parameter in parameters.items():
                state.average[name].lerp_(parameter.detach(), 1 - keep)
            total += loss.item()
            advance(1)
    return total / len(batches)


def _save_state(
    folder: Path, identity: str, state: _State, optimizer: torch.optim.Optimizer
) -> None:
    groups = {"current": state.current, "average": state.average, "best": state.best}
    groups |= {str(index): moments for index, moments in optimizer.state_dict()["state"].items()}
    tensors = {
        f"{group}/{name}": tensor.cpu().contiguous()
        for group, members in groups.items()
        for name, tensor in members.items()
    }
    metadata = {"identity": identity, "progress": json.dumps([state.history, state.steps])}
    with atomic_file(folder / RESUME_FILE) as draft:
        draft.write_bytes(save(tensors, metadata))


def _resume(folder: Path, optimizer: torch.optim.Optimizer) -> _State:
    groups: dict[str, dict[str, Tensor]] = {}
    for key, tensor in load_file(folder / RESUME_FILE).items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = tensor.clone()
    with safe_open(folder / RESUME_FILE, "pt") as file:
        history, steps = json.loads(file.metadata()["progress"])
    moments = {int(index): members for index, members in groups.items() if index.isdigit()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return _State(groups["current"], groups["average"], groups["best"], history, steps)

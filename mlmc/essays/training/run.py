"""One run of `mlmc essays train`: from files and configs to a model that runs without torch."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from mlmc import __version__
from mlmc.console import log
from mlmc.errors import InputError
from mlmc.essays.config import EssayConfig
from mlmc.essays.conll import Corpus, read_corpus
from mlmc.essays.export import export_graphs
from mlmc.essays.model import ESSAY_MODEL, EssayModel
from mlmc.essays.nn.network import EssayNetwork
from mlmc.essays.pipeline import EssayPipeline, refuse_long_documents
from mlmc.essays.training.data import EssayData, prepare
from mlmc.essays.training.identity import training_identity
from mlmc.essays.training.learner import ESSAY_CHECKPOINT, OBJECTIVE, EssayLearner, dev_figures
from mlmc.essays.training.targets import log_bigrams
from mlmc.files import file_hash
from mlmc.model.manifest import RESUME_FILE, WEIGHTS
from mlmc.nn.checkpoint import load_trainable_weights
from mlmc.runtime.backends.torch_backend import TorchBackend, torch_device
from mlmc.training.curves import write_curves
from mlmc.training.loop import EpochFigures, fit, mark_unfinished
from mlmc.training.run import run_folder

_OWN_FILES = re.compile(r"member-\d+|(tagger|linker|stepper)-\d+\.onnx|essays\.json")


def train(
    configs: Sequence[EssayConfig],
    train_file: Path,
    dev_file: Path,
    out: Path,
    device_name: str = "cpu",
    overwrite: bool = False,
) -> None:
    """Train one member for each config. If there are several, the model lets them vote."""
    device = torch_device(device_name)
    corpus, dev = read_corpus(train_file), read_corpus(dev_file)
    config = _checked(configs[0], corpus, dev)
    configs = [replace(each, level=config.level) for each in configs]
    glove = config.glove_file and file_hash(Path(config.glove_file))
    identity = training_identity(configs, glove, corpus.documents, dev.documents)
    with run_folder(out, ESSAY_MODEL, identity, overwrite) as finished:
        if finished:
            return
        log.info(
            f"Training {config.system} on {len(corpus.documents):,} {config.level}s; "
            f"{len(dev.documents):,} in dev choose the epoch."
        )
        if len(configs) == 2:
            log.warning("Two networks cannot outvote each other, so the better on dev decides all.")
        if _texts(dev) <= _texts(corpus):
            log.warning(f"All of {dev_file} is in the training file, so its figures will be high.")
        data = prepare(config, corpus.documents, dev.documents, device)
        if overwrite:
            _clear(out)
        mark_unfinished(out, identity)
        trained = []
        for number, each in enumerate(configs, 1):
            if len(configs) > 1:
                log.info(f"Member {number} of {len(configs)}.")
            network = untrained_network(number, each, data).to(device)
            learner = EssayLearner(network, data, device, out / f"member-{number}", identity)
            trained.append((max(figures[OBJECTIVE] for figures in _fit(learner)), network))
        networks = [network for _, network in sorted(trained, key=lambda each: -each[0])]
        provenance = {
            "identity": identity,
            "train_file": train_file.name,
            "dev_file": dev_file.name,
        }
        _publish(networks, data, out, provenance)
        (out / RESUME_FILE).unlink()


def untrained_network(number: int, config: EssayConfig, data: EssayData) -> EssayNetwork:
    vectors = torch.from_numpy(np.concatenate([each.vectors for each in data.train]))
    spread, mean = torch.std_mean(vectors, dim=0, correction=0)
    torch.manual_seed(config.seed)
    network = EssayNetwork(number, config, data.labels, mean, spread.clamp(min=1e-3))
    if network.crf:
        # From a random start, a short run could not learn that most transitions never occur.
        scores = torch.from_numpy(log_bigrams(data.tags, len(data.labels)))
        network.crf.transitions.data.copy_(scores[:-1])
        network.crf.start_transitions.data.copy_(scores[-1])
    return network


def _checked(config: EssayConfig, corpus: Corpus, dev: Corpus) -> EssayConfig:
    """Check the corpora against `config`, and return it with `level=auto` resolved."""
    if config.level == "auto" and corpus.level != dev.level:
        raise InputError(
            f"{corpus.path} seems to be at {corpus.level} level, and {dev.path} at {dev.level} "
            "level. Give files of one level, or say which they are with --set level=LEVEL."
        )
    for each in (corpus, dev):
        if not any(document.components for document in each.documents):
            raise InputError(f"{each.path} has no components. Give a labelled file.")
        refuse_long_documents(each, config.system)
    if config.glove_file and not Path(config.glove_file).is_file():
        raise InputError(f"There is no file {config.glove_file}. Check glove_file.")
    return replace(config, level=corpus.level) if config.level == "auto" else config


def _texts(corpus: Corpus) -> set[tuple[str, ...]]:
    return {tuple(document.words) for document in corpus.documents}


def _clear(out: Path) -> None:
    """Remove what an earlier training wrote and this one might not replace."""
    for entry in filter(lambda entry: _OWN_FILES.fullmatch(entry.name), out.iterdir()):
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def _fit(learner: EssayLearner) -> list[EpochFigures]:
    """Train the network, or load its best weights if an earlier run finished this member."""
    folder = learner.folder
    folder.mkdir(exist_ok=True)
    if ESSAY_CHECKPOINT.is_in(folder) and not (folder / RESUME_FILE).exists():
        manifest = ESSAY_CHECKPOINT.read(folder)
        if manifest["identity"] == learner.identity:
            load_trainable_weights(learner.network, load_file(folder / WEIGHTS))
            return list(manifest["history"])
    history = fit(learner, learner.network.config, folder, learner.identity)
    learner.save(history)
    write_curves(history, OBJECTIVE, folder)
    (folder / RESUME_FILE).unlink()
    return history


def _publish(
    networks: Sequence[EssayNetwork], data: EssayData, out: Path, provenance: dict[str, str]
) -> None:
    model = EssayModel(data.tokenizer, data.labels, [network.member for network in networks])
    modules = {name: module for network in networks for name, module in network.graphs.items()}
    figures = dev_figures(
        EssayPipeline(model, TorchBackend(modules, model.outputs, "cpu")), data.dev
    )
    log.info("Dev: " + ", ".join(f"{name} {value:.1f}" for name, value in figures.items()) + ".")
    difference = export_graphs(model, data.encoder, networks, out)
    log.info(f"Exported to ONNX; the largest difference from torch is {difference:.1g}.")
    model.save(out, provenance | {"finished": True, "dev": figures, "mlmc": __version__})

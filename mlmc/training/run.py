"""One run of `mlmc train`: from files and a config to a checkpoint."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from mlmc.console import log
from mlmc.errors import InputError, MlmcError
from mlmc.model.config import Config
from mlmc.model.host import HostModel
from mlmc.model.manifest import CHECKPOINT, RESUME_FILE, Format
from mlmc.model.pairing import Pairing
from mlmc.nn.network import Network
from mlmc.nn.token_vectors import TokenVectors, TransformerVectors, pretrained_tokenizer
from mlmc.outputs.guards import unusable_out
from mlmc.runtime.backends.torch_backend import torch_device
from mlmc.text.tokens import SentenceTokenizer
from mlmc.training.corpus_vectors import with_corpus_vectors
from mlmc.training.curves import write_curves
from mlmc.training.data import TrainingData, load_training_data
from mlmc.training.distil import distil_vectors
from mlmc.training.feature_cache import cached_features
from mlmc.training.identity import training_identity
from mlmc.training.learner import PairLearner
from mlmc.training.loop import fit, unfinished_run
from mlmc.training.vocabulary import learn_vocabulary, token_weights
from mlmc.training.wording import fit_wording

_LOCK_FILE = ".lock"


def train(
    config: Config,
    train_files: Sequence[Path],
    dev_files: Sequence[Path],
    out: Path,
    device_name: str = "cpu",
    overwrite: bool = False,
    hold_out: Sequence[Path] = (),
) -> None:
    device = torch_device(device_name)
    data = load_training_data(train_files, dev_files, config, hold_out)
    identity = training_identity(config, data)
    with run_folder(out, CHECKPOINT, identity, overwrite) as finished:
        if finished:
            return
        log.info(
            f"Training on {len(data.labelled) + len(data.annotated):,} labelled reviews and "
            f"{len(data.derived) + len(data.letters):,} with derived links; "
            f"{len(data.dev):,} dev reviews choose the epoch."
        )
        network, host = untrained_model(config, data, device)
        provenance = {
            "identity": identity,
            "train_files": [path.name for path in train_files],
            "dev_file": ", ".join(path.name for path in dev_files),
            "reviews": data.sizes,
            "trainable_parameters": sum(p.numel() for p in network.parameters() if p.requires_grad),
        }
        log.info(f"{provenance['trainable_parameters']:,} trainable parameters.")
        learner = PairLearner(network, host, data, device, out, provenance)
        with cached_features(network.embedder.tokens):
            if config.token_vectors == "frozen":
                learner.fill_cache()
            history = fit(learner, config, out, identity)
            learner.save(history, finished=True)
        (out / RESUME_FILE).unlink()
        write_curves(history, learner.objective, out)


def untrained_model(
    config: Config, data: TrainingData, device: torch.device
) -> tuple[Network, HostModel]:
    sentences = data.sentences()
    tokens: TokenVectors
    if config.token_vectors == "static":
        vocabulary = learn_vocabulary(sentences, config.vocabulary_size)
        tokenizer = SentenceTokenizer(vocabulary, config.max_tokens)
        weights = token_weights(tokenizer, sentences)
        tokens = distil_vectors(vocabulary, weights, config.encoder, config.static_width, device)
        if config.corpus_width:
            texts = [*sentences, *data.texts]
            tokens = with_corpus_vectors(tokens, vocabulary, texts, config.corpus_width)
    else:
        tokens = TransformerVectors.load(config.encoder, config.token_vectors == "fine_tuned")
        config = replace(config, max_tokens=min(config.max_tokens, tokens.window))
        tokenizer = SentenceTokenizer(pretrained_tokenizer(config.encoder), config.max_tokens)
        weights = token_weights(tokenizer, sentences)
    torch.manual_seed(config.seed)
    network = Network(config, tokens).to(device)
    wording = fit_wording(data.annotated, tokenizer)
    return network, HostModel(
        config, tokenizer, weights, network.transitions(), Pairing(), *wording
    )


@contextmanager
def run_folder(out: Path, format: Format, identity: str, overwrite: bool) -> Iterator[bool]:
    """Lock `out` for one run, and yield whether that run has finished there already."""
    if out.is_file():
        raise InputError(f"{out} is a file. Give --out a folder.")
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / _LOCK_FILE).acquire(timeout=0)
    except Timeout as error:
        raise unusable_out(f"Another training is running in {out}", "Wait", MlmcError) from error
    with lock:
        unfinished = unfinished_run(out)
        record = {}
        if unfinished is None and format.is_in(out) and not overwrite:
            try:
                record = format.read(out)["training"]
            except InputError as error:
                raise InputError(f"{error} To train into {out} again, pass --overwrite.") from error
        finished = record.get("identity") == identity and bool(record.get("finished"))
        occupied = any(not entry.name.startswith(".") for entry in out.iterdir())
        if overwrite:
            (out / RESUME_FILE).unlink(missing_ok=True)
        elif finished:
            log.info(f"{out} already holds this training, finished. --overwrite trains it again.")
        elif occupied and unfinished != identity:
            raise unusable_out(
                f"{out} holds other files, or a training with other data or settings",
                "Pass --overwrite",
            )
        yield finished

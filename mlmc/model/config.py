"""The settings of a model and its training, and the presets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from math import inf
from typing import Any, Literal

from mlmc.errors import InputError
from mlmc.model.absent_settings import ABSENT_SETTINGS
from mlmc.model.cues.names import CUE_SETS, CueSet
from mlmc.model.entries import EntryError, Section
from mlmc.settings import apply_settings, choose


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    """The defaults are the `default` preset. docs/training.md describes each setting.

    A new setting also needs a line in absent_settings.py, for the models that were stored before.
    """

    splitting: Literal["restored", "plain"] = "restored"

    # Sentence embedder
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    token_vectors: Literal["static", "frozen", "fine_tuned"] = "static"
    sentence_vector: Literal["pooled", "lstm", "cls"] = "pooled"
    max_tokens: int = 128
    break_marks: bool = False
    vocabulary_size: int = 20_000
    static_width: int = 192
    corpus_width: int = 64
    token_width: int = 48

    # Cues
    sentence_cues: bool = True
    cell_cues: bool = True
    cue_set: int = 3

    # Multi-cross encoder
    system: Literal["mlmc", "multi_task", "pipeline"] = "mlmc"
    crossing: Literal["multi", "bi"] = "multi"
    layers: int = 1
    sentence_width: int = 128
    table_width: int = 48
    share_lstm: bool = True
    cross_update: bool = True
    residual_lstm: bool = True
    table_maximum: bool = True
    match_heads: int = 4
    closing_lstm: bool = True

    # Predictors
    share_crf: bool = True
    begin_bias: float = 0.0
    point_bias: float = 1.0
    pair_head: Literal["mlp", "cnn"] = "mlp"
    pair_width: int = 32
    pairing: Literal["contextual", "scored", "majority"] = "contextual"
    point_heads: bool = True

    # Losses
    pair_weight: float = 0.2
    attention_weight: float = 0.5
    attention_decay: float = 0.9
    open_weight: float = 0.5
    category_weight: float = 0.2

    # Training
    epochs: int = 20
    batch_size: int = 16
    learning_rate: float = 0.003
    encoder_learning_rate: float = 0.00002
    schedule: Literal["linear", "constant"] = "linear"
    weight_decay: float = 0.01
    averaging: float = 0.99
    dropout: float = 0.2
    table_dropout: float = 0.0
    embedding_dropout: float = 0.3
    input_dropout: float = 0.05
    augment: float = 0.5
    markdown: float = 0.15
    one_line: float = 0.08
    drop_answers: float = 0.25
    cropped_epochs: int = 3
    rr_per_epoch: int = 700
    notes_per_epoch: int = 500
    letters_per_epoch: int = 200
    markers_outside: bool = True
    final_share: float = 0.25
    seed: int = 0

    @property
    def restores_layout(self) -> bool:
        return self.splitting == "restored"

    @property
    def cues(self) -> CueSet:
        return CUE_SETS[self.cue_set]

    @property
    def uses_cues(self) -> bool:
        return self.sentence_cues or self.cell_cues

    @property
    def reads_as_one_sequence(self) -> bool:
        return self.crossing == "bi" or self.system != "mlmc"


# The small model for RR alone, with none of what today's reviews and their labels need.
_RR = Config(
    splitting="plain",
    corpus_width=0,
    cue_set=1,
    layers=2,
    closing_lstm=False,
    sentence_width=96,
    table_width=64,
    begin_bias=1.0,
    point_bias=0.0,
    pairing="scored",
    point_heads=False,
    open_weight=0.0,
    category_weight=0.0,
    epochs=12,
    batch_size=8,
    learning_rate=0.002,
    dropout=0.35,
    embedding_dropout=0.5,
    input_dropout=0.1,
    one_line=0.0,
    drop_answers=0.0,
    cropped_epochs=0,
    rr_per_epoch=0,
    notes_per_epoch=400,
    letters_per_epoch=0,
)
_PAPER = replace(
    _RR,
    encoder="bert-base-cased",
    token_vectors="frozen",
    sentence_vector="lstm",
    max_tokens=200,
    break_marks=True,
    token_width=768,
    sentence_cues=False,
    cell_cues=False,
    layers=3,
    sentence_width=200,
    table_width=400,
    residual_lstm=False,
    table_maximum=False,
    match_heads=0,
    begin_bias=0.0,
    pair_width=100,
    pairing="majority",
    pair_weight=0.5,
    attention_weight=2.0,
    epochs=25,
    batch_size=1,
    learning_rate=0.0002,
    schedule="constant",
    weight_decay=0.0,
    averaging=0.0,
    dropout=0.5,
    table_dropout=0.5,
    input_dropout=0.0,
    augment=0.0,
    markdown=0.0,
    markers_outside=False,
    final_share=0.0,
)

PRESETS = {
    "default": Config(),
    "rr": _RR,
    "paper": _PAPER,
    # Augmented text would have to pass through the transformer again in every epoch.
    "minilm": replace(_RR, token_vectors="frozen", augment=0.0, markdown=0.0),
}

_BOUNDS = {
    "max_tokens": (8, inf),
    "vocabulary_size": (300, inf),
    "static_width": (2, inf),
    "cue_set": (1, 3),
    "layers": (1, 5),
    "sentence_width": (2, inf),
    "table_width": (2, inf),
    "pair_width": (2, inf),
    "attention_decay": (0, 1),
    "epochs": (1, inf),
    "batch_size": (1, inf),
    "learning_rate": (1e-8, 1),
    "averaging": (0, 0.9999),
    "dropout": (0, 0.9),
    "table_dropout": (0, 0.9),
    "embedding_dropout": (0, 0.9),
    "input_dropout": (0, 0.9),
    "final_share": (0, 1),
    "augment": (0, 1),
    "markdown": (0, 1),
    "one_line": (0, 1),
    "drop_answers": (0, 1),
    "seed": (0, 2**32 - 1),
}
# Training lowers `max_tokens` to the transformer's window, however small that is.
_STORED_BOUNDS = _BOUNDS | {"max_tokens": (1, inf)}


def stored_settings(config: Config) -> dict[str, Any]:
    """The settings by the keys of `--set` and of manifests, which are public and never renamed."""
    return asdict(config)


def stored_config(manifest: Mapping[str, Any]) -> Config:
    """The config of a checkpoint or a bundle. Use this, as the manifest may lack a setting."""
    when_absent = ABSENT_SETTINGS[manifest["format_version"]]
    settings = Section(manifest).section("config")
    config: Config = settings.settings(Config, when_absent, _STORED_BOUNDS)
    try:
        _refuse_impossible(config)
    except InputError as error:
        raise EntryError(f"in 'config', {error}") from error
    return config


def make_config(preset: str, settings: Mapping[str, Any]) -> Config:
    config: Config = apply_settings(PRESETS[choose(preset, PRESETS, "preset")], settings, _BOUNDS)
    _refuse_impossible(config)
    return config


def _refuse_impossible(config: Config) -> None:
    """Refuse settings that are within their bounds, but from which no network can be built."""
    bidirectional = ["sentence_width", "table_width"]
    for key in bidirectional + ["token_width"] * (config.sentence_vector == "lstm"):
        if (width := getattr(config, key)) % 2 or not width:
            raise InputError(
                f"{key}={width} is impossible: two directions share it. "
                f"The nearest valid value is {width // 2 * 2 + 2}."
            )
    if config.sentence_vector == "cls" and config.token_vectors == "static":
        raise InputError(
            "sentence_vector=cls needs a transformer. Add token_vectors=frozen or fine_tuned."
        )
    if config.reads_as_one_sequence and not config.share_lstm:
        raise InputError(
            "share_lstm=false is impossible when the passages are one sequence. "
            "Use share_lstm=true."
        )

"""The settings of an essay model and its training, and the random search over them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from math import inf
from random import Random
from typing import Any, Literal

from mlmc.errors import InputError
from mlmc.essays.absent_settings import ABSENT_SETTINGS
from mlmc.model.entries import Section
from mlmc.settings import apply_settings


@dataclass(frozen=True, slots=True, kw_only=True)
class EssayConfig:
    """docs/essays.md describes each setting.

    A new setting also needs a line in absent_settings.py, for the models that were stored before.
    """

    system: Literal["joint", "blcc", "mtl", "parser", "transition"] = "joint"
    level: Literal["auto", "paragraph", "essay"] = "auto"

    # Word vectors
    token_vectors: Literal["frozen", "static", "glove"] = "frozen"
    encoder: str = "FacebookAI/roberta-base"
    encoder_layers: int = 8
    window: int = 512
    static_width: int = 192
    glove_file: str = ""

    # Network
    paragraph_roles: bool = True
    width: int = 192
    layers: int = 2
    table_width: int = 64
    decoding: Literal["forest", "closest"] = "forest"

    # Training
    epochs: int = 20
    pretraining_epochs: int = 1
    sampling_decay: float = 3.0
    link_weight: float = 1.0
    auxiliary_weight: float = 1.0
    batch_words: int = 1_200
    learning_rate: float = 0.002
    schedule: Literal["linear", "constant"] = "linear"
    weight_decay: float = 0.05
    averaging: float = 0.99
    dropout: float = 0.3
    embedding_dropout: float = 0.4
    seed: int = 0

    @property
    def encoder_learning_rate(self) -> float:
        return 0.0  # the encoder is always frozen


_BOUNDS = (
    dict.fromkeys(("encoder_layers", "layers", "epochs", "sampling_decay", "batch_words"), (1, inf))
    | dict.fromkeys(("static_width", "width", "table_width"), (2, inf))
    | dict.fromkeys(("dropout", "embedding_dropout"), (0, 0.9))
    | {"window": (8, inf), "learning_rate": (1e-8, 1), "averaging": (0, 0.9999)}
    | {"seed": (0, 2**31 - 1)}
)
# The members of an ensemble count up from the seed that was given, and so may pass its bound.
_STORED_BOUNDS = _BOUNDS | {"seed": (0, inf)}

# The widths are twice the supplement's hidden sizes, as two directions share them.
_SEARCHED: dict[str, tuple[Any, ...]] = {
    "width": (250, 300, 400, 500),
    "layers": (1, 2),
    "dropout": (0.2, 0.3, 0.4, 0.5),
    "learning_rate": (0.001, 0.002, 0.003, 0.004),
}


def stored_config(settings: Section, format_version: int) -> EssayConfig:
    """The config of one member, from a manifest that may lack some of its settings."""
    config: EssayConfig = settings.settings(
        EssayConfig, ABSENT_SETTINGS[format_version], _STORED_BOUNDS
    )
    if config.decoding != "forest" and config.system != "joint":
        raise settings.wrong("decoding", "forest, as the system is not joint")
    return config


def make_config(settings: Mapping[str, Any]) -> EssayConfig:
    config: EssayConfig = apply_settings(EssayConfig(), settings, _BOUNDS)
    if config.glove_file and "token_vectors" not in settings:
        config = replace(config, token_vectors="glove")
    if (config.token_vectors == "glove") != bool(config.glove_file):
        raise InputError("token_vectors=glove and glove_file=FILE go together. Give both or none.")
    for key in ("width", "table_width"):
        if (width := getattr(config, key)) % 2:
            raise InputError(f"{key}={width} is odd, and two directions share it. Use {width + 1}.")
    if config.decoding != "forest" and config.system != "joint":
        raise InputError(f"decoding={config.decoding} is for --system joint. Leave it out.")
    return config


def drawn_configs(config: EssayConfig, count: int, fixed: Collection[str]) -> list[EssayConfig]:
    """Draw random settings for each member of an ensemble. Those in `fixed` keep their values."""
    random = Random(config.seed)
    return [
        replace(
            config,
            seed=config.seed + member,
            **{key: random.choice(values) for key, values in _SEARCHED.items() if key not in fixed},
        )
        for member in range(count)
    ]

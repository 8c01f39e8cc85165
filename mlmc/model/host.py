"""The parts of a model that run outside its graphs: the tokenizer, the CRF and the pairing.

A checkpoint and its bundle store them in the same way.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer

from mlmc.model.config import Config, stored_config, stored_settings
from mlmc.model.crf import Transitions
from mlmc.model.entries import Section, is_number
from mlmc.model.openness import OPEN_FEATURES
from mlmc.model.pairing import FEATURES, PAIR_FEATURES, Pairing
from mlmc.model.wording import WordingModel
from mlmc.text.tokens import SentenceTokenizer

TOKENIZER, HOST_ARRAYS, VECTORS = "tokenizer.json", "host.safetensors", "vectors.safetensors"
_SIDES, _SCORES = ("review", "rebuttal"), ("start", "between", "end")


@dataclass(frozen=True, slots=True)
class HostModel:
    config: Config
    tokenizer: SentenceTokenizer
    token_weights: np.ndarray  # [vocabulary]: near 1 for a rare word, 0 for punctuation
    transitions: tuple[Transitions, Transitions]  # for the review, then for the rebuttal
    pairing: Pairing
    # These are None unless the training data had kinds and actions.
    kinds: WordingModel | None = None
    actions: WordingModel | None = None

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the files, and return the entries that belong in the folder's manifest."""
        (folder / TOKENIZER).write_text(self.tokenizer.tokenizer.to_str(), encoding="utf-8")
        arrays = {"token_weights": self.token_weights} | {
            f"{side}.{score}": getattr(transitions, score)
            for side, transitions in zip(_SIDES, self.transitions, strict=True)
            for score in _SCORES
        }
        for prefix, model in (("kinds", self.kinds), ("actions", self.actions)):
            arrays |= model.arrays(prefix) if model else {}
        (folder / HOST_ARRAYS).write_bytes(save(arrays))
        return json.loads(
            json.dumps({"config": stored_settings(self.config), "pairing": asdict(self.pairing)})
        )

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any]) -> "HostModel":
        """`manifest` comes from `Format.read`, which has checked it."""
        config = stored_config(manifest)
        arrays = load_file(folder / HOST_ARRAYS)
        review, rebuttal = (
            Transitions(*(arrays[f"{side}.{score}"] for score in _SCORES)) for side in _SIDES
        )
        return cls(
            config,
            SentenceTokenizer(Tokenizer.from_file(str(folder / TOKENIZER)), config.max_tokens),
            arrays["token_weights"],
            (review, rebuttal),
            stored_pairing(manifest),
            WordingModel.stored(arrays, "kinds"),
            WordingModel.stored(arrays, "actions"),
        )


def stored_pairing(manifest: Mapping[str, Any]) -> Pairing:
    pairing = Section(manifest).section("pairing")
    pairing.allow_only(("weights", "threshold", "open_weights", "link_weights"))
    config = stored_config(manifest)
    count = len(FEATURES.get(config.pairing, PAIR_FEATURES))
    weights = _weights(pairing, "weights", count, last_optional=config.pairing == "contextual")
    threshold = None if pairing.value("threshold") is None else pairing.number("threshold", 0, 1)
    open_weights = link_weights = None
    if pairing.entries.get("open_weights") is not None:
        if not config.point_heads:
            raise pairing.wrong("open_weights", "null in a model without point_heads")
        open_weights = _weights(pairing, "open_weights", len(OPEN_FEATURES))
    if pairing.entries.get("link_weights") is not None:
        link_weights = _weights(pairing, "link_weights", count)
    return Pairing(weights, threshold, open_weights, link_weights)


def _weights(
    pairing: Section, key: str, count: int, last_optional: bool = False
) -> tuple[float, ...] | None:
    if (weights := pairing.value(key)) is None:
        return None
    counts = (count, count - last_optional)
    if not (isinstance(weights, list) and len(weights) in counts and all(map(is_number, weights))):
        raise pairing.wrong(key, f"null or a list of {count} numbers")
    return tuple(weights)

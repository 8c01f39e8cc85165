"""A bundle is an exported model, which runs without torch.

It holds two ONNX graphs, and the tokenizer, CRF and pairing that run around them.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlmc.errors import InputError
from mlmc.model.config import Config, stored_config
from mlmc.model.manifest import BUILT_IN_MODEL, BUNDLE, CHECKPOINT, model_hash

ENCODER, TABLE = "encoder", "table"
GRAPHS = (ENCODER, TABLE)
# The encoder's output with each sentence's mean token vector. Stored graphs use this name for it.
MEAN_VECTORS = "meaning"
_OUTPUTS = {
    ENCODER: ("states", MEAN_VECTORS),
    TABLE: ("review_emissions", "rebuttal_emissions", "cells", "attention"),
}
# With `point_heads`, the table graph also gives these logits for each sentence.
HEAD_OUTPUTS = ("review_open", "review_kinds", "rebuttal_actions")
_REVIEW, _REBUTTAL, _CELLS = ("batch", "rows"), ("batch", "columns"), ("batch", "rows", "columns")
# The names of each array's dynamic axes, which come first. "rows" is I and "columns" is J.
AXES = (
    {"token_ids": ("sentences", "tokens")}
    | dict.fromkeys(("lengths", "states", MEAN_VECTORS), ("sentences",))
    | dict.fromkeys(("review_lengths", "rebuttal_lengths"), ("batch",))
    | dict.fromkeys(("review_states", "review_cues", "review_emissions"), _REVIEW)
    | dict.fromkeys(("review_open", "review_kinds"), _REVIEW)
    | {"rebuttal_actions": _REBUTTAL}
    | dict.fromkeys(("rebuttal_states", "rebuttal_cues", "rebuttal_emissions"), _REBUTTAL)
    | dict.fromkeys(("cell_cues", "cells", "attention"), _CELLS)
)
# Where `mlmc export` puts a checkpoint's bundle unless told otherwise.
BUNDLE_FOLDER = "bundle"
PROBES = "probes.safetensors"
# Engines are built after the manifest is written and suit only one machine, so they are listed in a
# file of their own.
ENGINE_INDEX, ENGINE_LOCK = "engines.json", ".engines.lock"
ENGINES = {name: f"{name}.engine" for name in GRAPHS}


def place_in_batch(name: str, row: int | slice, shape: tuple[int, int]) -> tuple[int | slice, ...]:
    """The index of one review's part of a padded array of the table graph."""
    rows, columns = shape
    own: dict[str, int | slice] = {"batch": row, "rows": slice(rows), "columns": slice(columns)}
    return tuple(own[axis] for axis in AXES[name])


def graph_outputs(point_heads: bool) -> dict[str, tuple[str, ...]]:
    return _OUTPUTS | {TABLE: _OUTPUTS[TABLE] + HEAD_OUTPUTS * point_heads}


@dataclass(frozen=True, slots=True)
class Bundle:
    folder: Path
    manifest: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Bundle":
        """Open a bundle, or the one that was exported from the checkpoint in `folder`."""
        if BUNDLE.is_in(folder) or not CHECKPOINT.is_in(folder):
            return cls(folder, BUNDLE.read(folder))
        fix = f"Run `mlmc export --ckpt {folder}`, or use --backend torch."
        if not BUNDLE.is_in(folder / BUNDLE_FOLDER):
            raise InputError(f"{folder} is a checkpoint with no bundle. {fix}")
        bundle = cls(folder / BUNDLE_FOLDER, BUNDLE.read(folder / BUNDLE_FOLDER))
        if bundle.manifest["checkpoint"] != model_hash(CHECKPOINT.read(folder)):
            raise InputError(
                f"The bundle in {folder} is from other weights than its checkpoint. {fix}"
            )
        return bundle

    def graph(self, name: str) -> Path:
        return self.folder / f"{name}.onnx"

    @property
    def graphs(self) -> dict[str, Path]:
        return {name: self.graph(name) for name in GRAPHS}

    @property
    def probes(self) -> Path:
        if PROBES not in self.manifest["files"]:
            raise InputError(
                f"The bundle in {self.folder} has no probes to check a graph against. "
                "Write it anew with `mlmc export --ckpt`."
            )
        return self.folder / PROBES

    @property
    def is_built_in(self) -> bool:
        return self.folder.resolve() == BUILT_IN_MODEL.resolve()

    @property
    def config(self) -> Config:
        return stored_config(self.manifest)

    @property
    def precision(self) -> str:
        return str(self.manifest["precision"])

    @property
    def hash(self) -> str:
        return model_hash(self.manifest)

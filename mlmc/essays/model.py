"""An essay model, which runs without torch: ONNX graphs, a tokenizer, labels and CRF scores."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save
from tokenizers import Tokenizer

from mlmc.essays.config import EssayConfig, stored_config
from mlmc.essays.labels import KINDS, STANCES, Label
from mlmc.essays.windows import WordTokenizer
from mlmc.model.crf import Transitions
from mlmc.model.entries import EntryError, Section
from mlmc.model.host import HOST_ARRAYS, TOKENIZER
from mlmc.model.manifest import Format

ENCODER, TAGGER, LINKER, STEPPER = "encoder", "tagger", "linker", "stepper"
ENCODER_OUTPUTS = ("token_vectors",)
_TAGGER_OUTPUTS = {
    "blcc": ("emissions",),
    "mtl": ("emissions",),
    "parser": ("arcs", "emissions", "head_emissions"),
    "joint": ("emissions", "states"),
    "transition": ("states",),
}
_STEPPER_OUTPUTS = ("moves", "labels", "stack", "history")
_WORDS, _COMPONENTS = ("batch", "words"), ("batch", "components")
# The names of each array's dynamic axes, which come first.
AXES = (
    dict.fromkeys(("token_ids", "token_vectors"), ("batch", "tokens"))
    | dict.fromkeys(("lengths", "roles", "counts"), ("batch",))
    | dict.fromkeys(("vectors", "characters", "emissions", "head_emissions", "states"), _WORDS)
    | dict.fromkeys(("spans", "tagged", "sentences", "kinds"), _COMPONENTS)
    | dict.fromkeys(("links", "opposes"), (*_COMPONENTS, "components"))
    | {"arcs": (*_WORDS, "words")}
    | dict.fromkeys(("focus", "under", "earlier", "move", "label", *_STEPPER_OUTPUTS), ("batch",))
)
_SCORES = ("start", "between", "end")
_SMALLEST_WINDOW = 3  # one piece of a word between the two special tokens
CRF_SYSTEMS = ("blcc", "joint")
_SHARED_SETTINGS = ("system", "level", "token_vectors")  # the same for every member of a model


@dataclass(frozen=True, slots=True)
class Member:
    """One trained network. A model has one, or several that vote."""

    number: int
    config: EssayConfig
    transitions: Transitions | None  # None if the system has no CRF

    def graph(self, part: str) -> str:
        return f"{part}-{self.number}"


@dataclass(frozen=True, slots=True)
class EssayModel:
    tokenizer: WordTokenizer
    labels: Sequence[Label]  # in the order of the taggers' emissions
    members: Sequence[Member]  # ordered by dev score, the best first

    @property
    def config(self) -> EssayConfig:
        """The first member's config. All members share the system, level and word vectors."""
        return self.members[0].config

    @property
    def outputs(self) -> dict[str, tuple[str, ...]]:
        """The names of each graph's outputs, by the name of the graph."""
        return _graph_outputs(self.members)

    def graphs(self, folder: Path) -> dict[str, Path]:
        return {name: folder / f"{name}.onnx" for name in self.outputs}

    def save(self, folder: Path, training: dict[str, Any]) -> None:
        """Write the model's files and then its manifest. The graphs must be in `folder` already."""
        arrays = {
            f"{member.number}.{score}": np.ascontiguousarray(getattr(member.transitions, score))
            for member in self.members
            if member.transitions
            for score in _SCORES
        }
        (folder / HOST_ARRAYS).write_bytes(save(arrays))
        (folder / TOKENIZER).write_bytes(self.tokenizer.tokenizer.to_str().encode())
        config = {
            "window": self.tokenizer.window,
            "labels": self.labels,
            "members": {member.number: asdict(member.config) for member in self.members},
        }
        files = [TOKENIZER, HOST_ARRAYS, *(path.name for path in self.graphs(folder).values())]
        ESSAY_MODEL.write(folder, files, {"config": config, "training": training})

    @classmethod
    def load(cls, folder: Path, manifest: dict[str, Any]) -> "EssayModel":
        """`manifest` comes from `ESSAY_MODEL.read`, which has checked it."""
        config, arrays = Section(manifest).section("config"), load_file(folder / HOST_ARRAYS)
        labels = _stored_labels(config)
        try:
            members = [
                replace(member, transitions=_stored_transitions(member, arrays, len(labels)))
                for member in _stored_members(manifest)
            ]
        except EntryError as error:
            raise ESSAY_MODEL.invalid(folder, error) from error
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        return cls(WordTokenizer(tokenizer, config.value("window")), labels, members)


def _graph_outputs(members: Sequence[Member]) -> dict[str, tuple[str, ...]]:
    outputs: dict[str, tuple[str, ...]] = {ENCODER: ENCODER_OUTPUTS}
    for member in members:
        outputs[member.graph(TAGGER)] = _TAGGER_OUTPUTS[member.config.system]
        if member.config.system == "joint":
            outputs[member.graph(LINKER)] = ("kinds", "links", "opposes")
        elif member.config.system == "transition":
            outputs[member.graph(STEPPER)] = _STEPPER_OUTPUTS
    return outputs


def _stored_members(manifest: Mapping[str, Any]) -> list[Member]:
    """The members without their transitions, which are not in the manifest."""
    config = Section(manifest).section("config")
    stored = config.section("members")
    if not stored.entries or not all(re.fullmatch("[1-9][0-9]*", key) for key in stored.entries):
        raise config.wrong("members", "at least one member's settings, under numbers from 1")
    members = [
        Member(int(key), stored_config(stored.section(key), manifest["format_version"]), None)
        for key in stored.entries
    ]
    for key in _SHARED_SETTINGS:
        if len({getattr(member.config, key) for member in members}) > 1:
            raise EntryError(f"the members in 'config.members' must all have the same {key}.")
    return members


def _stored_labels(config: Section) -> list[Label]:
    labels = config.value("labels")
    if not isinstance(labels, list) or not labels:
        raise config.wrong("labels", "a list of labels")
    for label in labels:
        if not _is_label(label):
            raise EntryError(
                f"'config.labels' holds {json.dumps(label)}, which is not a label such as "
                '[true, "Premise", -1, "Support"].'
            )
    return [Label(*label) for label in labels]


def _is_label(stored: Any) -> bool:
    match stored:
        case [bool(), kind, int() | None, stance]:
            return kind in (None, *KINDS) and stance in (None, *chain(*STANCES.values()))
    return False


def _stored_transitions(
    member: Member, arrays: Mapping[str, np.ndarray], label_count: int
) -> Transitions | None:
    names = [f"{member.number}.{score}" for score in _SCORES]
    scores = [arrays[name] for name in names if name in arrays]
    expected = [label_count] * len(names) if member.config.system in CRF_SYSTEMS else []
    if [len(each) for each in scores] != expected:
        raise EntryError(
            f"the system and the labels in 'config' do not fit the CRF scores in {HOST_ARRAYS}."
        )
    return Transitions(*scores) if scores else None


def _check_manifest(manifest: Section) -> list[str]:
    config = manifest.section("config")
    config.allow_only(("window", "labels", "members"))
    config.integer("window", _SMALLEST_WINDOW)
    _stored_labels(config)
    graphs = _graph_outputs(_stored_members(manifest.entries))
    manifest.section("training")
    return [TOKENIZER, HOST_ARRAYS, *(f"{name}.onnx" for name in graphs)]


ESSAY_MODEL = Format(
    name="model for essays",
    file="essays.json",
    version=1,
    made_by="mlmc essays train",
    keys=("config", "training"),
    check=_check_manifest,
    task="essays",
)

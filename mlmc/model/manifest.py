"""A manifest is the JSON file that describes a model's folder.

It holds the format version, the hash of each file, and the model's settings.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from mlmc.errors import InputError
from mlmc.files import atomic_file, file_hash
from mlmc.model.config import Config, stored_config
from mlmc.model.entries import EntryError, Section, UnknownEntryError
from mlmc.model.host import HOST_ARRAYS, TOKENIZER, VECTORS, stored_pairing
from mlmc.model.parity import TOLERANCES

BUILT_IN_MODEL = Path(__file__).parents[1] / "models" / "default"
WEIGHTS, ENCODER_FOLDER = "weights.safetensors", "encoder"
RESUME_FILE = "resume.safetensors"  # stands in a model's folder until its training ends
# For each task, the files that only its models have, and a command that takes such a model.
_TASKS = {
    "reviews": (("checkpoint.json", "table.onnx"), "mlmc batch"),
    "essays": (("essays.json",), "mlmc essays batch"),
}


@dataclass(frozen=True, slots=True)
class Format:
    """One kind of folder, such as a checkpoint, with the rules for its manifest."""

    name: str
    file: str
    version: int  # the one that is written; every earlier one can still be read
    made_by: str  # the command that writes it
    keys: tuple[str, ...]  # the top-level keys, apart from the three that every manifest has
    # Checks the entries under those keys, and returns the names of the files that the model needs.
    check: Callable[[Section], Iterable[str]]
    task: str = "reviews"

    def is_in(self, folder: Path) -> bool:
        return (folder / self.file).is_file()

    def write(self, folder: Path, files: Iterable[str], entries: dict[str, Any]) -> None:
        hashes = {name: file_hash(folder / name) for name in sorted(files)}
        manifest = {"format": self.name, "format_version": self.version, "files": hashes} | entries
        with atomic_file(folder / self.file) as draft:
            draft.write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")

    def read(self, folder: Path) -> dict[str, Any]:
        """Check the manifest and the hash of every file, and return the manifest as it is stored.

        Absent settings are not filled in, because that would change the model's hash.
        """
        if not self.is_in(folder):
            raise InputError(f"{folder} is not a {self.name}: {self._why_absent(folder)}")
        try:
            manifest = json.loads((folder / self.file).read_text(encoding="utf-8"))
        except (OSError, ValueError) as error:
            raise self.damaged(folder, f"{self.file} cannot be read ({error})") from error
        if not isinstance(manifest, dict):
            raise self.damaged(folder, f"{self.file} cannot be read (it is not a JSON object)")
        try:
            self._check_version(folder, Section(manifest))
            self._check_entries(Section(manifest))
        except EntryError as error:
            raise self.invalid(folder, error) from error
        for name, expected in manifest["files"].items():
            if not (folder / name).is_file():
                raise self.damaged(folder, f"{name} is missing")
            if file_hash(folder / name) != expected:
                raise self.damaged(folder, f"{name} does not match its hash")
        return manifest

    def _why_absent(self, folder: Path) -> str:
        for task, (files, command) in _TASKS.items():
            if task != self.task and any((folder / name).is_file() for name in files):
                return f"it holds a model for {task}, which `{command}` runs."
        if (folder / RESUME_FILE).is_file():
            return "its training is not finished. Run the training's command again to resume it."
        fault = f"it has no {self.file}" if folder.is_dir() else "there is no such folder"
        return f"{fault}. `{self.made_by}` writes one."

    def _check_version(self, folder: Path, manifest: Section) -> None:
        if (kind := manifest.text("format")) != self.name:
            raise InputError(f"{folder} is not a {self.name}: its {self.file} is for a {kind}.")
        if (version := manifest.integer("format_version", 1)) > self.version:
            raise InputError(
                f"{folder} has {self.name} format {version}, and this mlmc reads up to "
                f"{self.version}. Upgrade mlmc."
            )

    def _check_entries(self, manifest: Section) -> None:
        manifest.allow_only(("format", "format_version", "files", *self.keys))
        files = manifest.section("files")
        for name in files.entries:
            files.text(name)
            # A Windows path knows both kinds of slash and drive letters, on any system.
            path = PureWindowsPath(name)
            if path.anchor or ".." in path.parts:
                raise EntryError(f"'files' names {name}, which is outside the folder.")
        for name in self.check(manifest):
            if name not in files.entries:
                raise EntryError(f"'files' lacks {name}, which the model needs.")

    def listed_files(self, folder: Path) -> list[str]:
        """The files that the manifest names, without any check. Empty if it cannot be read."""
        try:
            return list(json.loads((folder / self.file).read_text(encoding="utf-8"))["files"])
        except (OSError, ValueError, KeyError, TypeError):
            return []

    def damaged(self, folder: Path, fault: str) -> InputError:
        return InputError(
            f"The {self.name} in {folder} is damaged: {fault}. "
            f"Copy it again, or write it anew with `{self.made_by}`."
        )

    def invalid(self, folder: Path, error: EntryError) -> InputError:
        fix = f"Correct the file, copy it again, or write it anew with `{self.made_by}`."
        if isinstance(error, UnknownEntryError):
            fix += " If a later mlmc wrote it, upgrade mlmc."
        return InputError(f"{folder / self.file} is not valid: {error} {fix}")


def _check_checkpoint(manifest: Section) -> list[str]:
    config = stored_config(manifest.entries)
    stored_pairing(manifest.entries)
    manifest.section("training")
    needed = [*_shared_files(config), WEIGHTS]
    if config.token_vectors != "static":
        # transformers splits a very large model into several files, and writes an index of them.
        weights = f"{ENCODER_FOLDER}/model.safetensors"
        is_split = f"{weights}.index.json" in manifest.value("files")
        needed += [f"{ENCODER_FOLDER}/config.json", *([] if is_split else [weights])]
    return needed


def _check_bundle(manifest: Section) -> list[str]:
    config = stored_config(manifest.entries)
    stored_pairing(manifest.entries)
    manifest.text("checkpoint")
    manifest.text("mlmc")
    manifest.choice("precision", TOLERANCES)
    # A bundle runs on the CPU without its probes, so `Bundle.probes` asks for them when needed.
    return [*_shared_files(config), "encoder.onnx", "table.onnx"]


def _shared_files(config: Config) -> list[str]:
    """The files that both a checkpoint and its bundle hold."""
    return [TOKENIZER, HOST_ARRAYS, *([VECTORS] if config.token_vectors == "static" else [])]


CHECKPOINT = Format(
    name="checkpoint",
    file="checkpoint.json",
    version=2,
    made_by="mlmc train",
    keys=("config", "pairing", "training"),
    check=_check_checkpoint,
)
BUNDLE = Format(
    name="bundle",
    file="manifest.json",
    version=2,
    made_by="mlmc export",
    keys=("config", "pairing", "checkpoint", "mlmc", "precision"),
    check=_check_bundle,
)


def model_hash(manifest: dict[str, Any]) -> str:
    """A hash of everything that decides the findings: the files, the config and the pairing."""
    deciding = {key: manifest.get(key) for key in ("files", "config", "pairing")}
    return hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()[:16]


def model_folder(name: Path | None) -> Path:
    """The folder of the model `name`. None and `default` stand for the built-in model.

    `Path` makes no difference between `default` and `./default`, so a folder of that name wins.
    """
    return (
        BUILT_IN_MODEL if name is None or (name == Path("default") and not name.is_dir()) else name
    )

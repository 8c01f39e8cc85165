"""Where a bundle's engines are, and whether they were built for this model, TensorRT and GPU."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mlmc.files import atomic_file, cache_folder, file_hash
from mlmc.hashing import encoded, short_hash
from mlmc.model.bundle import ENGINE_INDEX, ENGINES, GRAPHS, Bundle
from mlmc.runtime.backends.nvidia import Gpu, GpuError
from mlmc.runtime.backends.trt.library import Library
from mlmc.runtime.backends.trt.profiles import Profiles

# What TensorRT-RTX builds for when it is given no GPU.
PORTABLE = "any RTX GPU from SM 80"
# Raise this when the same graph would give another engine than before, or the record changes.
_FORMAT_VERSION = 1
_KEY_WORDS = {
    "format_version": "another version of mlmc",
    "model": "other graphs or weights",
    "precision": "another precision",
    "tensorrt": "another TensorRT",
    "gpu": "another GPU",
}


@dataclass(frozen=True, slots=True)
class EngineKey:
    format_version: int
    model: str
    precision: str
    tensorrt: str
    gpu: str

    @classmethod
    def of(cls, bundle: Bundle, library: Library, gpu: Gpu | None) -> "EngineKey":
        target = str(gpu) if gpu else PORTABLE
        return cls(_FORMAT_VERSION, bundle.hash, bundle.precision, library.release, target)

    @property
    def cache(self) -> Path:
        # The fields' names are those of the record on disk.
        return cache_folder("engines") / short_hash(repr(encoded("EngineKey", **asdict(self))))


@dataclass(frozen=True, slots=True)
class Engines:
    """The record of a folder's engines. It is written last, and holds their hashes."""

    folder: Path
    key: EngineKey
    profiles: Profiles
    hashes: dict[str, str]

    @classmethod
    def read(cls, folder: Path) -> "Engines | None":
        try:
            record = json.loads((folder / ENGINE_INDEX).read_bytes())
            profiles = {
                graph: [tuple(map(int, profile)) for profile in record["profiles"][graph]]
                for graph in GRAPHS
            }
            return cls(folder, EngineKey(**record["key"]), profiles, dict(record["files"]))
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def write(self) -> None:
        record = {"key": asdict(self.key), "profiles": self.profiles, "files": self.hashes}
        with atomic_file(self.folder / ENGINE_INDEX) as draft:
            draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")

    def file(self, graph: str) -> Path:
        return self.folder / ENGINES[graph]

    def fault(self, key: EngineKey) -> str | None:
        """The reason why these engines do not suit `key`, or None if they do."""
        for field, words in _KEY_WORDS.items():
            if getattr(self.key, field) != getattr(key, field):
                return f"were built for {words} ({getattr(self.key, field)})"
        for file in map(self.file, GRAPHS):
            if not file.is_file() or file_hash(file) != self.hashes.get(file.name):
                return f"are damaged ({file.name} does not match its hash)"
        return None


class NoEngines(GpuError):
    """The engines are missing, or were built for another model, TensorRT or GPU."""


def find_engines(bundle: Bundle, library: Library, gpu: Gpu) -> Engines:
    """Return the bundle's own engines if they suit this GPU, or else those in the cache."""
    cause = f"There are no TensorRT engines for this model on {gpu}."
    for folder, key in _places(bundle, library, gpu):
        if engines := Engines.read(folder):
            if not (fault := engines.fault(key)):
                return engines
            if key.gpu != PORTABLE or engines.key.gpu == PORTABLE:
                cause = f"The TensorRT engines in {folder} {fault}."
    name = "default" if bundle.is_built_in else bundle.folder
    raise NoEngines(f"{cause} Build them with `mlmc export --bundle {name} --tensorrt`.")


def _places(bundle: Bundle, library: Library, gpu: Gpu) -> Iterator[tuple[Path, EngineKey]]:
    keys = [EngineKey.of(bundle, library, gpu)]
    if library.is_rtx and gpu.capability >= 80 and library.rtx_capability(gpu.capability):
        keys.append(replace(keys[0], gpu=PORTABLE))
    yield from ((bundle.folder, key) for key in keys)
    yield from ((key.cache, key) for key in keys)

"""Builds a bundle's engines, unless they are there and up to date. Needs no torch."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from mlmc.console import log
from mlmc.errors import require_extra
from mlmc.files import atomic_file, file_hash
from mlmc.model.bundle import ENGINE_LOCK, ENGINES, GRAPHS, Bundle
from mlmc.model.manifest import model_folder
from mlmc.runtime.backends.gpu import refuse_int8
from mlmc.runtime.backends.nvidia import Gpu, GpuError, has_driver, require_driver
from mlmc.runtime.backends.trt.library import Library, load_library
from mlmc.runtime.backends.trt.profiles import PROFILE_AXES, Profiles, as_text, default_profiles
from mlmc.runtime.backends.trt.store import EngineKey, Engines, NoEngines, find_engines
from mlmc.runtime.options import RunOptions


@dataclass(frozen=True, slots=True)
class Target:
    """The TensorRT library that builds the engines, and the GPU that they are for, if any."""

    library: Library
    gpu: Gpu | None

    @classmethod
    def find(cls, device: int | None) -> "Target":
        library = load_library(with_gpu=has_driver())
        require_extra(library.name.replace("_", "-"), "Building engines", "onnx")
        try:
            return cls(library, library.find_gpu(device or 0))
        except GpuError as error:
            if device is not None:
                raise
            # A cluster's login node often has the driver, and no GPU.
            if (library := load_library(with_gpu=False)).is_rtx:
                return cls(library, None)
            raise GpuError(
                f"TensorRT builds only on a GPU; the 'tensorrt-rtx' extra needs none. {error}"
            ) from error


def export_engines(bundle: Bundle, target: Target, profiles: Profiles) -> Engines:
    """Build engines in the bundle, or in the cache if the bundle is read-only or built in."""
    key = EngineKey.of(bundle, target.library, target.gpu)
    in_bundle = not bundle.is_built_in and os.access(bundle.folder, os.W_OK)
    return _build(bundle, target, profiles, bundle.folder if in_bundle else key.cache)


def ensure_engines(options: RunOptions) -> None:
    """Build the engines that a run needs, if they are missing or stale.

    They go to the cache, because other GPUs may be using the engines in the bundle.
    """
    bundle = Bundle.open(model_folder(options.model))
    refuse_int8(bundle.precision)
    require_driver()
    library = load_library(with_gpu=True)
    gpu = library.find_gpu(options.device or 0)
    try:
        find_engines(bundle, library, gpu)
    except NoEngines:
        folder = EngineKey.of(bundle, library, gpu).cache
        stale = Engines.read(bundle.folder) or Engines.read(folder)
        _build(bundle, Target.find(gpu.index), stale.profiles if stale else {}, folder)


def _build(bundle: Bundle, target: Target, asked: Profiles, folder: Path) -> Engines:
    from mlmc.export.builder import build_engine

    refuse_int8(bundle.precision)
    key = EngineKey.of(bundle, target.library, target.gpu)
    defaults = default_profiles(bundle.config.max_tokens)
    profiles = {graph: list(asked.get(graph) or defaults[graph]) for graph in GRAPHS}
    folder.mkdir(exist_ok=True)
    with FileLock(folder / ENGINE_LOCK):
        # Another process may have built them while this one waited.
        found = Engines.read(folder)
        if found and found.profiles == profiles and not found.fault(key):
            return found
        hashes = {}
        # The earlier engines stay until both new ones are there.
        with ExitStack() as drafts:
            for graph, ranges in profiles.items():
                log.info(f"Building the {graph} engine for {key.gpu}: {as_text(ranges)}.")
                file, axes = bundle.graph(graph), PROFILE_AXES[graph]
                draft = drafts.enter_context(atomic_file(folder / ENGINES[graph]))
                draft.write_bytes(build_engine(target.library, target.gpu, file, axes, ranges))
                hashes[ENGINES[graph]] = file_hash(draft)
        engines = Engines(folder, key, profiles, hashes)
        engines.write()
    return engines

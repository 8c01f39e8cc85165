"""Builds a TensorRT engine from an ONNX graph, with TensorRT 10, 11 or TensorRT-RTX."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from filelock import FileLock
from onnx import numpy_helper

from mlmc.files import atomic_file, cache_folder
from mlmc.runtime.backends.nvidia import Gpu, GpuError
from mlmc.runtime.backends.trt.device import make_current
from mlmc.runtime.backends.trt.library import Library
from mlmc.runtime.backends.trt.profiles import Profile, as_text, tuned_for

# For a graph that was unrolled at one shape, TensorRT warns of this and still returns an engine.
_INCONSISTENT = "not self-consistent"
_FIX = "No engine was written. Try smaller profiles, or run the bundle with --backend cuda."


def build_engine(
    library: Library, gpu: Gpu | None, file: Path, axes: Sequence[str], profiles: Sequence[Profile]
) -> bytes:
    """`axes` names the graph's dynamic axes, in the order of each profile's sizes."""
    api, model = library.api, _for_tensorrt(file)
    library.log.clear()
    if gpu:
        make_current(gpu)
    try:
        builder = api.Builder(library.logger)
    except TypeError as error:  # the bindings raise this when TensorRT returns no object
        raise library.failure("start", "Update the NVIDIA driver.") from error
    network = builder.create_network(1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    if network is None:
        raise library.failure("make a network", _FIX)
    parser = api.OnnxParser(network, library.logger)
    serialized = model.SerializeToString()
    if not parser.parse(serialized):
        library.log[:] = [str(parser.get_error(n)) for n in range(parser.num_errors)] or library.log
        raise library.failure(f"parse {file.name}", "Run the bundle with --backend cuda.")

    config = _configure(library, builder, gpu)
    action = f"build {file.name} for the profiles {as_text(profiles)}"
    for profile in profiles:
        ranges = builder.create_optimization_profile()
        corners = (1,) * len(axes), tuned_for(profile), profile
        for value in model.graph.input:
            ranges.set_shape(value.name, *(_shape(value, axes, sizes) for sizes in corners))
        if config.add_optimization_profile(ranges) < 0:
            raise library.failure(action, _FIX)
    with _timing_cache(library, config, gpu):
        engine = builder.build_serialized_network(network, config)
        if engine is None or any(_INCONSISTENT in line for line in library.log):
            raise library.failure(action, _FIX)
    return bytes(engine)


def _for_tensorrt(file: Path) -> onnx.ModelProto:
    """TensorRT takes 8-bit constants only as quantised weights, so a table becomes fp16.

    That is exact, and the graph already casts the rows that it looks up.
    """
    model = onnx.load(file)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.INT8:
            table = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(table, tensor.name))
    return model


def _shape(value: onnx.ValueInfoProto, axes: Sequence[str], sizes: Profile) -> list[int]:
    return [
        sizes[axes.index(dimension.dim_param)] if dimension.dim_param else dimension.dim_value
        for dimension in value.type.tensor_type.shape.dim
    ]


def _configure(library: Library, builder: Any, gpu: Gpu | None) -> Any:
    api, config = library.api, builder.create_builder_config()
    # TF32 is on by default, and keeps only 10 bits of an fp32 number's mantissa.
    config.clear_flag(api.BuilderFlag.TF32)
    # In versions where this feature is optional, leaving it off makes every run take the memory of
    # the profile's largest shape.
    if (resize := getattr(api.PreviewFeature, "RUNTIME_ACTIVATION_RESIZE_10_10", None)) is not None:
        config.set_preview_feature(resize, True)
    if library.is_rtx and gpu:
        capability = library.rtx_capability(gpu.capability)
        config.num_compute_capabilities = 1
        if capability is None or not config.set_compute_capability(capability, 0):
            raise GpuError(
                f"{library.release} does not support {gpu}. In your clone of mlmc, run: "
                'pip install ".[tensorrt]"'
            )
    return config


@contextmanager
def _timing_cache(library: Library, config: Any, gpu: Gpu | None) -> Iterator[None]:
    """Kernel timings, shared by all builds for one GPU. TensorRT-RTX times no kernels."""
    if library.is_rtx:
        yield
        return
    key = hashlib.sha256(f"{library.release} {gpu}".encode()).hexdigest()[:16]
    file = cache_folder("timings") / f"{key}.cache"
    # The lock is held for the whole build, as two builds at once would also disturb each other's
    # timings.
    with FileLock(file.with_suffix(".lock")):
        for content in (file.read_bytes() if file.exists() else b"", b""):
            timings = config.create_timing_cache(content)
            if timings is not None and config.set_timing_cache(timings, False):
                break
        else:
            raise library.failure("make a timing cache", _FIX)
        yield
        with atomic_file(file) as draft:
            draft.write_bytes(bytes(timings.serialize()))

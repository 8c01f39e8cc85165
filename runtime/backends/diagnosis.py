"""What `mlmc doctor` reports. A back end counts as ready only once it has been opened."""

import platform
from collections.abc import Collection, Iterator
from importlib import metadata
from pathlib import Path

from mlmc import __version__
from mlmc.errors import MlmcError
from mlmc.runtime.backends.nvidia import find_driver, has_driver, list_gpus
from mlmc.runtime.cores import cpu_name, usable_cores
from mlmc.runtime.options import RunOptions, Workload

_RUNTIMES = ("onnxruntime", "onnxruntime-gpu")
# Each library, the extra that installs it, and the packages that may hold it.
_OPTIONAL = {
    "cuDNN": ("gpu", ["nvidia-cudnn-cu13", "nvidia-cudnn-cu12"]),
    "TensorRT": ("tensorrt", ["tensorrt-cu13", "tensorrt-cu12", "tensorrt"]),
    "TensorRT-RTX": ("tensorrt-rtx", ["tensorrt-rtx-cu13", "tensorrt-rtx-cu12"]),
    "torch": ("train", ["torch"]),
    "ray": ("ray", ["ray"]),
}


def versions() -> Iterator[tuple[str, str]]:
    yield "mlmc", __version__
    yield "Python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"
    for package in (*_RUNTIMES, "onnx", "cuda-bindings"):
        if version := _version(package):
            yield package, version + (_built_for() if package == "onnxruntime-gpu" else "")
    for library, (extra, packages) in _OPTIONAL.items():
        found = {name: version for name in packages if (version := _version(name))}
        for package, version in found.items():
            yield package, version
        if not found:
            yield library, f'not installed (pip install ".[{extra}]")'


def _built_for() -> str:
    try:
        from onnxruntime import cuda_version
    except Exception:
        return ""  # opening a back end reports what is broken
    return f", for CUDA {cuda_version}" if cuda_version else ""


def cpu() -> str:
    return f"{cpu_name()}; cores to use: {usable_cores()}"


def clash() -> str | None:
    """Advice if both ONNX Runtime packages are installed, which `pip check` does not report."""
    if not all(map(_version, _RUNTIMES)):
        return None
    return (
        "Both onnxruntime and onnxruntime-gpu are installed, and each overwrites the other's "
        f"files. Run: pip uninstall -y {' '.join(_RUNTIMES)} && pip install onnxruntime-gpu"
    )


def gpus() -> list[str]:
    if not has_driver():
        return ["none: there is no NVIDIA driver"]
    try:
        driver = f"driver {find_driver()}"
        return [*([f"{gpu.index}: {gpu}" for gpu in list_gpus()] or ["none"]), driver]
    except MlmcError as error:
        return [str(error)]


def backend_fault(name: str, model: Path | None, device: int | None) -> str | None:
    """Why the model does not open on this back end; None if it does."""
    try:
        from mlmc.runtime.backends.choice import open_model

        open_model(RunOptions(model, name, None if name == "cpu" else device))
    except MlmcError as error:
        return str(error)
    except Exception as error:
        # A broken installation can raise any error, and this command exists to report it.
        return f"{type(error).__name__}: {error}. Reinstall the package that this names."
    return None


def auto_choice(model: Path | None, device: int | None, ready: Collection[str]) -> str:
    """What `auto` takes for a very long job, given the back ends that work."""
    from mlmc.model.bundle import Bundle
    from mlmc.model.manifest import model_folder
    from mlmc.runtime.backends.auto import plan

    options = RunOptions(model, device=device, workload=Workload(cores=usable_cores()))
    planned = plan(Bundle.open(model_folder(model)), options)
    chosen = next((name for name in planned.gpu_backends if name in ready), None)
    return f"uses {chosen} for a long job" if chosen else f"uses cpu, as {planned.reason}"


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None

"""A bundle's graphs on ONNX Runtime's CUDA provider."""

import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import onnxruntime

from mlmc.model.bundle import Bundle
from mlmc.model.inputs import Arrays
from mlmc.model.parity import load_probes
from mlmc.runtime.backends.gpu import GpuBackend, Graphs, check_on_gpu
from mlmc.runtime.backends.nvidia import (
    GpuError,
    OutOfGpuMemory,
    find_gpu,
    require_cuda,
    require_driver,
)
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.faults import means_out_of_memory

PROVIDER = "CUDAExecutionProvider"
REINSTALL = "pip uninstall -y onnxruntime onnxruntime-gpu && pip install onnxruntime-gpu"
# From 1.27, the package is built for CUDA 13.
_FOR_CUDA_12 = '"onnxruntime-gpu[cuda,cudnn]<1.27"'
_WARNINGS, _ERRORS, _FATAL_ERRORS = 2, 3, 4  # ONNX Runtime's levels of logging
_FIX = (
    "Check --device against `nvidia-smi`. For the CUDA and cuDNN libraries, run in your clone of "
    'mlmc: pip install ".[gpu]"'
)


class CudaBackend(GpuBackend):
    name = "cuda"

    def __init__(
        self, bundle: Bundle | Graphs, device: int = 0, threads: int | None = None
    ) -> None:
        super().__init__(bundle, threads)
        require_driver()
        if PROVIDER not in onnxruntime.get_available_providers():
            raise GpuError(
                "This ONNX Runtime has no CUDA provider: it is the package onnxruntime, or that "
                f"has overwritten onnxruntime-gpu. Run: {REINSTALL}"
            )
        gpu = find_gpu(device)
        if major := (getattr(onnxruntime, "cuda_version", None) or "").partition(".")[0]:
            package = f"onnxruntime-gpu {onnxruntime.__version__}"
            require_cuda(int(major), package, gpu, _FOR_CUDA_12)
        self._sessions = _CudaSessions(bundle.graphs, device, threads)
        probes = bundle.probes if isinstance(bundle, Graphs) else load_probes(bundle.probes)
        check_on_gpu(self.name, self._sessions.run, probes, bundle.precision)

    def _run(self, graph: str, inputs: Arrays) -> Arrays:
        return self._halving(graph, partial(self._sessions.run, graph), inputs)


class _CudaSessions(OnnxBackend):
    def __init__(self, graphs: Mapping[str, Path], device: int, threads: int | None) -> None:
        self._settings = {
            "device_id": device,
            "use_tf32": 0,  # on by default, and keeps only 10 bits of an fp32 number
            "cudnn_conv_algo_search": "HEURISTIC",  # the default times every new shape
        }
        self._library_fault = _load_libraries()
        # Where the cause is known, ONNX Runtime's own errors would only repeat it, in red.
        with _logging_from(_FATAL_ERRORS if self._library_fault else _ERRORS):
            super().__init__(graphs, threads)

    def _session(
        self, path: Path, options: onnxruntime.SessionOptions
    ) -> onnxruntime.InferenceSession:
        # On a GPU, planning one buffer for several tensors has given wrong shapes and results
        # (microsoft/onnxruntime issues 27887 and 32083). Freed memory is used again all the same.
        options.enable_mem_reuse = False
        providers = [(PROVIDER, self._settings), "CPUExecutionProvider"]
        try:
            session = onnxruntime.InferenceSession(str(path), options, providers, enable_fallback=0)
        except Exception as error:
            raise GpuError(f"ONNX Runtime cannot use the GPU ({_line(error)}). {_FIX}") from error
        # By default ONNX Runtime moves to the CPU, on opening or after a failed run.
        # It reports that only in its log.
        if PROVIDER not in session.get_providers():
            cause = self._library_fault or "its log above says why"
            raise GpuError(f"ONNX Runtime's CUDA provider did not load ({cause}). {_FIX}")
        session.disable_fallback()
        return session

    def run(self, graph: str, inputs: Arrays) -> Arrays:
        try:
            return super().run(graph, inputs)
        except Exception as error:
            kind = OutOfGpuMemory if means_out_of_memory(str(error)) else GpuError
            raise kind(
                f"The {graph} graph failed on the GPU ({_line(error)}). "
                "Check `nvidia-smi` and `mlmc doctor`, or use --backend cpu."
            ) from error


def _load_libraries() -> str:
    """Load the CUDA and cuDNN that pip installed. Returns the first failure, if any."""
    # ONNX Runtime looks only beside itself, and they may be in another folder of Python's path.
    beside, nvidia = Path(onnxruntime.__file__).parents[1] / "nvidia", find_spec("nvidia")
    if nvidia and not beside.is_dir():
        with redirect_stdout(io.StringIO()):
            for root in nvidia.submodule_search_locations or ():
                for folder in sorted(Path(root).glob("cu*/lib")):
                    is_cudnn = folder.parent.name == "cudnn"
                    onnxruntime.preload_dlls(not is_cudnn, is_cudnn, directory=str(folder))
    with redirect_stdout(io.StringIO()) as printed:
        onnxruntime.preload_dlls()
    return printed.getvalue().strip().partition("\n")[0]


@contextmanager
def _logging_from(level: int) -> Iterator[None]:
    onnxruntime.set_default_logger_severity(level)
    try:
        yield
    finally:
        onnxruntime.set_default_logger_severity(_WARNINGS)


def _line(error: Exception) -> str:
    return " ".join(str(error).split())

"""Opens an essay model on the back end that was asked for. Only `auto` falls back, and says why."""

from dataclasses import dataclass
from logging import INFO, WARNING
from pathlib import Path

from mlmc.console import Notice
from mlmc.errors import InputError, MlmcError
from mlmc.essays.model import ESSAY_MODEL, EssayModel
from mlmc.essays.pipeline import EssayPipeline
from mlmc.essays.probes import checking_probes
from mlmc.model.manifest import model_hash
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.gpu import Graphs
from mlmc.runtime.backends.nvidia import has_driver, require_driver
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.options import BackendName, RunOptions

_BACKENDS = (BackendName.auto, BackendName.cpu, BackendName.cuda)


@dataclass(frozen=True, slots=True)
class _Stored:
    model: EssayModel
    hash: str
    graphs: dict[str, Path]

    @classmethod
    def read(cls, options: RunOptions) -> "_Stored":
        assert options.model is not None, "no essay model is built in"
        manifest = ESSAY_MODEL.read(options.model)
        model = EssayModel.load(options.model, manifest)
        return cls(model, model_hash(manifest), model.graphs(options.model))


def check_options(options: RunOptions) -> None:
    if options.backend not in _BACKENDS:
        raise InputError(f"Essay models do not run on {options.backend}. Use cpu, cuda or auto.")
    if options.device is not None and options.backend == BackendName.cpu:
        raise InputError("--device picks a GPU, and --backend cpu uses none. Leave one out.")


def open_pipeline(
    options: RunOptions, backend: Backend | None = None
) -> tuple[EssayPipeline, list[Notice]]:
    """With `backend`, which runs the graphs elsewhere, only the host's part is opened."""
    stored, notices = _Stored.read(options), list[Notice]()
    if backend is None and options.backend == BackendName.auto:
        backend, notices = _best(stored, options)
    elif backend is None and options.backend == BackendName.cuda:
        backend = _on_cuda(stored, options)
    backend = backend or OnnxBackend(stored.graphs, options.threads)
    return EssayPipeline(stored.model, backend, stored.hash), notices


def auto_tries_gpu(options: RunOptions) -> bool:
    return _reason_for_cpu(_Stored.read(options).model, options) is None


def _reason_for_cpu(model: EssayModel, options: RunOptions) -> str | None:
    begun_on = options.workload.begun_on if options.workload else None
    if not has_driver():
        return "there is no NVIDIA driver"
    if options.device is not None or begun_on == BackendName.cuda:
        return None
    if begun_on == BackendName.cpu:
        return "the job began on it"
    if model.config.token_vectors != "frozen":
        return "the model has no transformer; --device 0 takes the GPU in any case"
    return None


def _best(stored: _Stored, options: RunOptions) -> tuple[Backend | None, list[Notice]]:
    """The back end is None for the CPU."""
    if reason := _reason_for_cpu(stored.model, options):
        # Running on the CPU is a surprise only to someone who asked for a GPU.
        level = INFO if options.device is None else WARNING
        return None, [Notice(f"Back end: cpu, as {reason}.", level)]
    try:
        backend = _on_cuda(stored, options)
    except (MlmcError, OSError) as error:
        return None, [Notice(f"Back end: cpu, as cuda did not open. {error}")]
    gpu = f"GPU {options.device or 0}, which passed the probe check"
    return backend, [Notice(f"Back end: cuda on {gpu}.", INFO)]


def _on_cuda(stored: _Stored, options: RunOptions) -> Backend:
    from mlmc.runtime.backends.onnx_cuda import CudaBackend

    require_driver()
    # A model carries no probes. Its graphs give them on the CPU, where they were checked at export.
    probes = list(checking_probes(stored.model, OnnxBackend(stored.graphs, options.threads)))
    return CudaBackend(Graphs(stored.graphs, probes, "fp32"), options.device or 0, options.threads)

"""Opens an essay model on the back end that was asked for. Only `auto` falls back, and says why."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mlmc.console import Notice
from mlmc.errors import InputError
from mlmc.essays.model import ESSAY_MODEL, EssayModel
from mlmc.essays.pipeline import EssayPipeline
from mlmc.essays.probes import checking_probes
from mlmc.model.manifest import model_hash
from mlmc.runtime.backends.auto import Plan, follow, plan_among
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.gpu import Graphs
from mlmc.runtime.backends.nvidia import require_driver
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.options import BackendName, RunOptions

_ON_GPU = (BackendName.cuda,)
_BACKENDS = (BackendName.auto, BackendName.cpu, *_ON_GPU)
_TOO_LIGHT = "the model has no transformer; --device 0 takes the GPU in any case"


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
    options.check_device()


def open_pipeline(
    options: RunOptions, backend: Backend | None = None
) -> tuple[EssayPipeline, list[Notice]]:
    """With `backend`, which runs the graphs elsewhere, only the host's part is opened."""
    stored, notices = _Stored.read(options), list[Notice]()
    open_on = partial(_open, stored=stored, options=options)
    if backend is None and options.backend == BackendName.auto:
        backend, notices = follow(_plan(stored.model, options), open_on, options.device)
    backend = backend or open_on(BackendName(options.backend))
    return EssayPipeline(stored.model, backend, stored.hash), notices


def auto_tries_gpu(options: RunOptions) -> bool:
    return bool(_plan(_Stored.read(options).model, options).gpu_backends)


def _plan(model: EssayModel, options: RunOptions) -> Plan:
    preferred = Plan(_ON_GPU) if model.config.token_vectors == "frozen" else Plan((), _TOO_LIGHT)
    return plan_among(_ON_GPU, options, lambda: preferred)


def _open(name: BackendName, stored: _Stored, options: RunOptions) -> Backend:
    if name is not BackendName.cuda:
        return OnnxBackend(stored.graphs, options.threads)
    from mlmc.runtime.backends.onnx_cuda import CudaBackend

    require_driver()
    # A model carries no probes. Its graphs give them on the CPU, where they were checked at export.
    probes = list(checking_probes(stored.model, OnnxBackend(stored.graphs, options.threads)))
    return CudaBackend(Graphs(stored.graphs, probes, "fp32"), options.device or 0, options.threads)

"""Opens the model on the back end that was asked for. Only `auto` falls back, and it says why."""

from dataclasses import dataclass, field
from functools import partial

from mlmc.console import Notice
from mlmc.errors import require_extra
from mlmc.model.bundle import Bundle
from mlmc.model.host import HostModel
from mlmc.model.manifest import CHECKPOINT, model_folder, model_hash
from mlmc.runtime.backends.auto import follow, plan
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.onnx_cpu import StaticBackend, TransformerBackend
from mlmc.runtime.options import BackendName, RunOptions
from mlmc.settings import choose


@dataclass(frozen=True, slots=True)
class OpenModel:
    host: HostModel
    backend: Backend
    hash: str = ""
    notices: list[Notice] = field(default_factory=list)


def open_model(options: RunOptions, backend: Backend | None = None) -> OpenModel:
    """With `backend`, which runs the graphs elsewhere, only the host's part is opened."""
    name = BackendName(choose(options.backend, BackendName, "back end"))
    options.check_device()
    folder = model_folder(options.model)
    if name is BackendName.torch and backend is None:
        return _open_checkpoint(options)
    if name is BackendName.torch and backend is not None:
        manifest = CHECKPOINT.read(folder)
        return OpenModel(HostModel.load(folder, manifest), backend, model_hash(manifest))
    bundle, notices = Bundle.open(folder), list[Notice]()
    if backend is None and name is BackendName.auto:
        open_on = partial(_open, bundle=bundle, options=options)
        backend, notices = follow(plan(bundle, options), open_on, options.device)
    backend = backend or _open(name, bundle, options)
    return OpenModel(HostModel.load(bundle.folder, bundle.manifest), backend, bundle.hash, notices)


def auto_tries_gpu(options: RunOptions) -> bool:
    return bool(plan(Bundle.open(model_folder(options.model)), options).gpu_backends)


def _open(name: BackendName, bundle: Bundle, options: RunOptions) -> Backend:
    if name is BackendName.tensorrt:
        from mlmc.runtime.backends.trt.backend import TensorRTBackend

        return TensorRTBackend(bundle, options.device or 0, options.threads)
    if name is BackendName.cuda:
        from mlmc.runtime.backends.onnx_cuda import CudaBackend

        return CudaBackend(bundle, options.device or 0, options.threads)
    on_cpu = StaticBackend if bundle.config.token_vectors == "static" else TransformerBackend
    return on_cpu(bundle.graphs, options.threads)


def _open_checkpoint(options: RunOptions) -> OpenModel:
    require_extra("train", "The torch back end", "torch", "torchcrf")
    from mlmc.nn.checkpoint import Checkpoint
    from mlmc.runtime.backends.gpu import check_on_gpu
    from mlmc.runtime.backends.probing import make_probes
    from mlmc.runtime.backends.torch_backend import TorchBackend, use_threads

    use_threads(options.threads)
    checkpoint = Checkpoint.load(model_folder(options.model))
    backend = TorchBackend.of(checkpoint.network)
    if options.device is not None:
        # A checkpoint carries no probes, so torch makes them while the network is on the CPU.
        probes = make_probes(checkpoint.host, backend)
        backend = TorchBackend.of(checkpoint.network, f"cuda:{options.device}")
        check_on_gpu(backend.name, backend.run, probes, "fp32")
    return OpenModel(checkpoint.host, backend, checkpoint.hash)

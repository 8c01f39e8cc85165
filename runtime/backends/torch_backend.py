"""A checkpoint's network, run in torch behind the same interface as its graphs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Lock

import torch
from torch import nn

from mlmc.errors import InputError, MlmcError
from mlmc.model.bundle import ENCODER, TABLE, graph_outputs
from mlmc.model.inputs import Arrays
from mlmc.nn.network import Network
from mlmc.runtime.backends.base import CPU_BUDGET, GPU_BUDGET, Backend

# cuDNN's flags belong to the whole process, so one thread at a time may change them.
_CUDNN_FLAGS = Lock()


class TorchBackend(Backend):
    name = "torch"

    def __init__(
        self, modules: Mapping[str, nn.Module], outputs: Mapping[str, Sequence[str]], device: str
    ) -> None:
        super().__init__()
        self._device = torch_device(device)
        self._modules = {name: module.to(self._device).eval() for name, module in modules.items()}
        self._outputs = outputs
        self.budget = CPU_BUDGET if self._device.type == "cpu" else GPU_BUDGET

    @classmethod
    def of(cls, network: Network, device: str = "cpu") -> "TorchBackend":
        outputs = graph_outputs(network.table.heads is not None)
        return cls({ENCODER: network.embedder, TABLE: network.table}, outputs, device)

    @torch.no_grad()
    def run(self, graph: str, inputs: Arrays) -> Arrays:
        tensors = {name: torch.tensor(array, device=self._device) for name, array in inputs.items()}
        with self._full_precision():
            outputs = [output.cpu().numpy() for output in self._modules[graph](**tensors)]
        return dict(zip(self._outputs[graph], outputs, strict=True))

    @contextmanager
    def _full_precision(self) -> Iterator[None]:
        """cuDNN would run the LSTMs in TF32, which keeps 10 bits of each number."""
        if self._device.type == "cpu":
            yield
            return
        with _CUDNN_FLAGS, torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            yield


def use_threads(count: int | None) -> None:
    """torch can limit its threads only for the whole process."""
    if count:
        torch.set_num_threads(count)


def torch_device(name: str) -> torch.device:
    """The device called `name`, once it is known to exist. A bare number is that GPU."""
    try:
        device = torch.device(f"cuda:{name}" if name.isdigit() else name)
    except RuntimeError as error:
        raise InputError(f"Unknown device '{name}'. Use cpu, cuda or cuda:N.") from error
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        cause = (
            f"torch sees {torch.cuda.device_count()} GPUs"
            if torch.version.cuda
            else "this torch was built without CUDA"
        )
        raise MlmcError(f"Cannot use {device}: {cause}. Run on the CPU, or check `nvidia-smi`.")
    if device.type not in ("cpu", "cuda"):
        raise InputError(f"The device '{name}' is not supported. Use cpu, cuda or cuda:N.")
    return device

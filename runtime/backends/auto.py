"""Which GPU back ends `auto` tries, and what it says. It takes none that is likely to be slower."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from logging import INFO, WARNING

from mlmc.console import Notice
from mlmc.errors import MlmcError
from mlmc.model.bundle import Bundle
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.nvidia import GpuError, find_gpu, has_driver
from mlmc.runtime.backends.speeds import faster_than_cpu, measured
from mlmc.runtime.options import GPU_BACKENDS, BackendName, RunOptions, Workload

_MEASURED_SLOWER = "`mlmc doctor --benchmark` found no GPU back end faster for this much work"
_NOT_MEASURED = (
    "a model with static vectors seldom gains from a GPU. To compare them here, run "
    "`mlmc doctor --benchmark`; --device 0 takes the GPU in any case"
)


@dataclass(frozen=True, slots=True)
class Plan:
    gpu_backends: Sequence[BackendName]  # to try, in this order
    reason: str = "no GPU back end opened"  # why the CPU runs, if it does


def plan(bundle: Bundle, options: RunOptions) -> Plan:
    if bundle.precision == "int8":
        return Plan((), "the bundle is int8")
    return plan_among(GPU_BACKENDS, options, lambda: _by_speed(bundle, options))


def plan_among(
    backends: Sequence[BackendName], options: RunOptions, preferred: Callable[[], Plan]
) -> Plan:
    """The machine, a job that resumes and `--device` all come before what suits the model."""
    if not has_driver():
        return Plan((), "there is no NVIDIA driver")
    begun_on = options.workload.begun_on if options.workload else None
    if begun_on is not None and begun_on in backends:
        return Plan([BackendName(begun_on)])
    if options.device is not None:
        return Plan(preferred().gpu_backends or backends)
    if begun_on == BackendName.cpu:
        return Plan((), "the job began on it")
    return preferred()


def follow(
    planned: Plan, open_on: Callable[[BackendName], Backend], device: int | None
) -> tuple[Backend, list[Notice]]:
    """The first back end of the plan that opens, or else the CPU."""
    refusals: list[Notice] = []
    for name in planned.gpu_backends:
        try:
            backend = open_on(name)
        except (MlmcError, OSError) as error:
            refusals.append(Notice(f"Not using {name}: {error}"))
        else:
            gpu = f"GPU {device or 0}, which passed the probe check"
            return backend, [*refusals, Notice(f"Back end: {name} on {gpu}.", INFO)]
    chosen = Notice(f"Back end: cpu, as {planned.reason}.", INFO)
    if device is not None:
        chosen = Notice(f"{chosen.text} GPU {device}, which you asked for, is not used.", WARNING)
    return open_on(BackendName.cpu), [*refusals, chosen]


def _by_speed(bundle: Bundle, options: RunOptions) -> Plan:
    by_gpu, workload = measured(bundle.hash), options.workload or Workload()
    # With static vectors, half of the work is the host's, whatever runs the graphs.
    is_light = bundle.config.token_vectors == "static"
    unmeasured = Plan((), _NOT_MEASURED) if is_light else Plan(GPU_BACKENDS)
    if not by_gpu:
        return unmeasured
    if is_light and options.workload is None:
        return Plan((), "this model gains from a GPU only in a long `mlmc batch` job")
    # Asking for the GPU's name starts the driver, which a run on the CPU should not wait for.
    if is_light and not any(faster_than_cpu(speeds, workload) for speeds in by_gpu.values()):
        return Plan((), _MEASURED_SLOWER)
    try:
        speeds = by_gpu.get(str(find_gpu(options.device or 0)))
    except GpuError:
        speeds = None
    if speeds is None:
        return unmeasured
    faster = faster_than_cpu(speeds, workload)
    return Plan(faster) if faster else Plan((), _MEASURED_SLOWER)

"""Chooses where a job's workers run. It knows back ends, and no model."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from logging import WARNING
from pathlib import Path
from typing import Any, Protocol

from mlmc.console import Notice, log, log_notices
from mlmc.errors import MachineError
from mlmc.model.batching import Budget
from mlmc.runtime.backends.base import Backend
from mlmc.runtime.backends.nvidia import has_driver
from mlmc.runtime.backends.shared import RemoteBackend, SharedBackend
from mlmc.runtime.cores import usable_cores
from mlmc.runtime.jobs.device import Description
from mlmc.runtime.jobs.feeding import feeding_executor
from mlmc.runtime.jobs.host import Ask
from mlmc.runtime.jobs.local import LocalExecutor, is_worth_a_child, process_count
from mlmc.runtime.jobs.output import read_metadata
from mlmc.runtime.jobs.parts import Parts
from mlmc.runtime.jobs.runner import Job, Outcome, run_job
from mlmc.runtime.jobs.work import Executor, OpenWorker, Worker
from mlmc.runtime.options import BackendName, RunOptions, Workload


class ModelWorker(Worker, Protocol):
    """Its settings have the back end's name under "backend"."""

    backend: Backend


@dataclass(frozen=True, slots=True)
class Workers:
    """How to open a job's workers. The functions must be picklable."""

    # Given a back end, it opens only the host's part of the model, and runs the graphs on that.
    open: Callable[[RunOptions, Backend | None], ModelWorker]
    options: RunOptions
    # Whether `auto` would try a GPU with these options. It is asked only where there is a driver.
    auto_tries_gpu: Callable[[RunOptions], bool] = lambda _: True
    # Gets a machine ready for the back end. Each of Ray's actors calls it before it opens.
    prepare: Callable[[RunOptions], None] | None = None


def run_on_workers(job: Job, workers: Workers, cores: int | None, ray: str | None) -> Outcome:
    resumes = None if job.overwrite else job.out
    with choose_executor(workers, len(job.rows), cores, ray, resumes) as executor:
        log_notices(executor.notices)
        return run_job(job, executor)


def choose_executor(
    workers: Workers, row_count: int, cores: int | None, ray: str | None, resumes: Path | None
) -> AbstractContextManager[Executor]:
    """`cores` is --workers. `resumes` is the job's --out, or None if the job starts afresh."""
    cores = cores or (usable_cores() if ray in (None, "local") else None)
    is_auto = workers.options.backend == BackendName.auto
    workload = Workload(row_count, cores, _begun_on(resumes) if resumes and is_auto else None)
    workers = replace(workers, options=replace(workers.options, workload=workload))
    if ray is not None:
        return _on_ray(workers, ray, cores)
    return _on_this_machine(workers, row_count, cores or 1)


def _begun_on(out: Path) -> str | None:
    """The back end of the finished or unfinished job at `out`."""
    parts = Parts(out.resolve())
    plan = parts.plan() if parts.has_work() else None
    return (plan["description"] if plan else read_metadata(out) or {}).get("backend")


@contextmanager
def _on_this_machine(workers: Workers, row_count: int, cores: int) -> Iterator[Executor]:
    options, notices = workers.options, list[Notice]()
    if is_worth_a_child(row_count) and _may_use_gpu(workers):
        with ExitStack() as stack:
            open_device = partial(_Device, workers.open, replace(options, threads=cores))
            open_host = partial(_open_host, workers.open, options)
            try:
                fed = stack.enter_context(
                    feeding_executor(open_device, open_host, process_count(cores, row_count))
                )
            except MachineError as error:
                if options.backend != BackendName.auto:
                    raise
                notices = [Notice(f"Back end: cpu, as the GPU did not open. {error}", WARNING)]
            else:
                if not fed.on_one_core:
                    yield fed
                    return
                notices = list(fed.notices)
        options = _settled(options, BackendName.cpu)
    executor = LocalExecutor(
        partial(_open_worker, workers.open, None, options),
        cores,
        row_count,
        one_process=options.backend not in (BackendName.auto, BackendName.cpu),
        settle=partial(_settle, workers.open, None, options),
    )
    executor.notices = [*notices, *executor.notices]
    yield executor


def _may_use_gpu(workers: Workers) -> bool:
    named = _names_gpu(workers.options)
    return has_driver() and workers.auto_tries_gpu(workers.options) if named is None else named


def _names_gpu(options: RunOptions) -> bool | None:
    """Whether the back end runs on a GPU; None for `auto`."""
    return {
        BackendName.auto: None,
        BackendName.cpu: False,
        BackendName.torch: options.device is not None,
    }.get(BackendName(options.backend), True)


def _on_ray(workers: Workers, address: str, actors: int | None) -> AbstractContextManager[Executor]:
    from mlmc.runtime.jobs.on_ray import LOCAL, Resources, ray_executor

    options = workers.options
    if options.device and address != LOCAL:
        log.warning(f"--device {options.device} is ignored: on a cluster, Ray assigns the GPUs.")
    # Actors start in another folder, and each sees only its own GPU.
    if options.model and options.model.exists():
        options = replace(options, model=options.model.resolve())
    in_actor = replace(options, device=None if options.device is None else 0)
    return ray_executor(
        address,
        partial(
            _open_worker, workers.open, workers.prepare, options if address == LOCAL else in_actor
        ),
        Resources(actors, _names_gpu(options), options.device),
        partial(_settle, workers.open, workers.prepare, in_actor),
    )


_Open = Callable[[RunOptions, Backend | None], ModelWorker]
_Prepare = Callable[[RunOptions], None] | None


def _open_worker(open: _Open, prepare: _Prepare, options: RunOptions, threads: int) -> Worker:
    if prepare:
        prepare(options)
    return open(replace(options, threads=threads), None)


def _settle(
    open: _Open, prepare: _Prepare, options: RunOptions, settings: Mapping[str, Any]
) -> OpenWorker:
    return partial(_open_worker, open, prepare, _settled(options, settings["backend"]))


def _settled(options: RunOptions, backend: str) -> RunOptions:
    device = None if backend == BackendName.cpu else options.device
    return replace(options, backend=backend, device=device)


class _Device(SharedBackend):
    def __init__(self, open: _Open, options: RunOptions) -> None:
        worker = open(options, None)
        super().__init__(worker.backend)
        for_hosts = worker.backend.name, worker.backend.budget
        self.description = Description(
            dict(worker.settings), list(worker.notices), worker.on_one_core, for_hosts
        )


def _open_host(open: _Open, options: RunOptions, device: tuple[str, Budget], ask: Ask) -> Worker:
    return open(replace(options, threads=1), RemoteBackend(*device, ask))

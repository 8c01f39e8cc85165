"""Workers as a Ray Data actor pool. Tasks go out and results come back through this process,
so the cluster needs no shared disk, and a retried task cannot write its rows twice.
"""

import ast
import inspect
import logging
import math
import os
import pickle
import textwrap
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any
from unittest import mock

import pyarrow as pa

from mlmc.errors import InputError, MlmcError, require_extra
from mlmc.runtime.jobs.process import ONE_THREAD, environment
from mlmc.runtime.jobs.work import OpenWorker, Result, Settle, Task, Worker, open_same_worker

LOCAL = "local"

# Ray's object store holds this many tasks at a time, a few hundred MB.
_TASKS_A_WAVE = 1024
# Left alone, Ray retries for ever a task that kills its actor.
_START_FAULTS = (ConnectionError, ValueError, RuntimeError, ImportError)
_MOST_ATTEMPTS = 4
# An actor's own work on the CPU leaves a GPU idle about half the time, so several share one. Each
# holds a copy of the model in the GPU's memory.
_MOST_ACTORS_A_GPU = 4
_VISIBLE_GPUS = "CUDA_VISIBLE_DEVICES"
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
    "RAY_BACKEND_LOG_LEVEL": os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal"),
}
# With clusters switched off, Ray listens on the loopback address only.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@dataclass(frozen=True, slots=True)
class Resources:
    actors: int | None  # at most
    gpu: bool | None  # whether actors need a GPU; None if that depends on what they open
    device: int | None = None  # the only GPU that a local Ray may use


@contextmanager
def ray_executor(
    address: str, open_worker: OpenWorker, resources: Resources, settle: Settle | None = None
) -> Iterator["RayExecutor"]:
    require_extra("ray", "--ray", "ray", "pandas")
    variables = _QUIET | (_LOOPBACK if address == LOCAL else {})
    with environment(variables), ExitStack() as stack:
        yield RayExecutor(address, open_worker, resources, settle, stack)


def share_of_gpu(actors: int | None, gpus: int, cores: int) -> tuple[int, float]:
    """How many actors run, and the part of a GPU that each reserves."""
    count = min(gpus * max(1, min(_MOST_ACTORS_A_GPU, cores // gpus)), actors or math.inf)
    # Ray counts in ten-thousandths, and fills one GPU before it turns to the next.
    return int(count), 10_000 // math.ceil(count / gpus) / 10_000


def only_gpu(device: int) -> dict[str, str]:
    """The environment in which Ray finds this GPU and no other."""
    visible = os.environ.get(_VISIBLE_GPUS)
    return {_VISIBLE_GPUS: str(device) if visible is None else visible.split(",")[device].strip()}


class RayExecutor:
    def __init__(
        self,
        address: str,
        open_worker: OpenWorker,
        resources: Resources,
        settle: Settle | None,
        stack: ExitStack,
    ) -> None:
        self._address, self._stack = address, stack
        self._actors, self._gpu, self._device = resources.actors, resources.gpu, resources.device
        self._is_connected = False
        if address == LOCAL:
            # Ray starts only once there is work, so a finished job costs nothing.
            described = _describe(open_worker)
        else:
            self._connect()
            described = self._ask_cluster(open_worker)
        self.settings, self.notices, on_one_core = _unpacked(described)
        self._gpu = resources.gpu if resources.gpu is not None else not on_one_core
        self._open_worker = settle(self.settings) if settle else open_worker

    def run(self, tasks: Iterable[Task], row_count: int) -> Generator[Result]:
        if not self._is_connected:
            self._connect()
        import ray

        slots, resources = self._slots()
        attempts = ray.remote(_Attempts).options(num_cpus=0, max_restarts=-1).remote()
        rest = iter(tasks)
        with _explained():
            # One task a block: Ray's own blocks aim at 128 MiB, and would leave actors idle.
            while True:
                blocks: list[Any] = [ray.put(_packed(t)) for t in islice(rest, _TASKS_A_WAVE)]
                if not blocks:
                    return
                results = ray.data.from_arrow_refs(blocks).map_batches(
                    _Actor,
                    fn_constructor_args=(self._open_worker, dict(self.settings), attempts),
                    compute=ray.data.ActorPoolStrategy(size=min(slots, len(blocks))),
                    batch_size=1,  # a row is a task, and Ray refuses None with a GPU
                    batch_format="pyarrow",
                    **resources,
                )
                for batch in results.iter_batches(batch_size=1, batch_format="pyarrow"):
                    yield _unpacked(batch)

    def _connect(self) -> None:
        import ray

        settings: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
        try:
            if self._address == LOCAL:
                if self._gpu and self._device is not None:
                    self._stack.enter_context(environment(only_gpu(self._device)))
                    settings["num_gpus"] = 1
                with _without_api_server():
                    ray.init(LOCAL, num_cpus=self._actors, include_dashboard=False, **settings)
            else:
                ray.init(self._address, runtime_env={"env_vars": ONE_THREAD}, **settings)
        except Exception as error:
            # When its start times out, Ray raises a bare `Exception`.
            if type(error) is not Exception and not isinstance(error, _START_FAULTS):
                raise
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise InputError(
                f"Cannot use Ray at '{self._address}' ({cause}). "
                "Give --ray local, or the HOST:PORT of a running cluster."
            ) from error
        self._stack.callback(ray.shutdown)
        self._is_connected = True
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)

    def _slots(self) -> tuple[int, dict[str, Any]]:
        """How many actors can run, and what each reserves."""
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        on_gpu = any(node.get("GPU") for node in nodes) if self._gpu is None else self._gpu
        kind = "GPU" if on_gpu else "CPU"
        available = int(sum(node.get(kind, 0) for node in nodes))
        if not available:
            raise InputError(f"Ray has no {kind} to run on. Add one, or choose another --backend.")
        if not on_gpu:
            return min(available, self._actors or available), {"num_cpus": 1}
        cores = int(sum(node.get("CPU", 0) for node in nodes if node.get("GPU")))
        count, share = share_of_gpu(self._actors, available, cores)
        # Were they to reserve cores too, actors could wait for ever beside a free GPU.
        return count, {"num_cpus": 0, "num_gpus": share}

    def _ask_cluster(self, open_worker: OpenWorker) -> pa.Table:
        """This machine may lack the GPU or the model that the cluster has."""
        import ray

        _, resources = self._slots()
        with _explained():
            # A process that has opened a GPU ends after the call, and so frees the GPU's memory.
            describe = ray.remote(max_calls=1)(_describe).options(**resources)
            return ray.get(describe.remote(open_worker))


class _Attempts:
    """Outlives the actors that a task kills."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def begin(self, first_row: int) -> int:
        self._counts[first_row] += 1
        return self._counts[first_row]


class _Actor:
    def __init__(self, open_worker: OpenWorker, settings: Mapping, attempts: Any) -> None:
        self._open_worker, self._settings, self._attempts = open_worker, settings, attempts
        self._worker: Worker | None = None

    def __call__(self, batch: pa.Table) -> pa.Table:
        # Errors travel as results, so that the user gets their sentence and not Ray's traceback.
        try:
            tasks = (_unpacked(batch.slice(row, 1)) for row in range(len(batch)))
            return pa.concat_tables(_packed(self._run(task)) for task in tasks)
        except MlmcError as error:
            return _packed(error)

    def _run(self, task: Task) -> Result:
        import ray

        if ray.get(self._attempts.begin.remote(task.rows.start)) > _MOST_ATTEMPTS:
            raise MlmcError(
                f"An actor died {_MOST_ATTEMPTS} times on rows {task.rows.start:,} to "
                f"{task.rows[-1]:,}, most likely for want of memory. Progress is kept: "
                "run the command again with fewer --workers, and without --overwrite."
            )
        self._worker = self._worker or open_same_worker(self._open_worker, 1, self._settings)
        return self._worker(task)


def _describe(open_worker: OpenWorker) -> pa.Table:
    try:
        worker = open_worker(1)
    except MlmcError as error:
        return _packed(error)
    return _packed((dict(worker.settings), list(worker.notices), worker.on_one_core))


def _packed(value: object) -> pa.Table:
    return pa.table({"pickled": pa.array([pickle.dumps(value)], pa.large_binary())})


def _unpacked(row: pa.Table) -> Any:
    value = pickle.loads(row["pickled"][0].as_py())
    if isinstance(value, MlmcError):
        raise value
    return value


@contextmanager
def _without_api_server() -> Iterator[None]:
    """Even with the dashboard and usage statistics off, Ray starts a server whose first act is to
    query the cloud providers' metadata addresses. No setting stops it, and jobs do not need it.
    """
    import ray

    node_class = _node_class_to_patch()
    if node_class is None:
        raise MlmcError(
            f"Ray {ray.__version__} was not started, because mlmc cannot stop this version from "
            "querying the cloud providers' metadata addresses. Leave out --ray, or install a "
            'version that mlmc supports. In your clone of mlmc, run: pip install ".[ray]"'
        )
    with mock.patch.object(node_class, "start_api_server"):
        yield


def _node_class_to_patch() -> type | None:
    """Ray's `Node`, or None unless `ray.init` starts the server through `Node.start_api_server`.

    This reads Ray's source, because a trial start would already have sent the queries.
    """
    import ray

    try:
        from ray._private.node import Node

        # Each step of Ray's start-up, with the call that leads to the next.
        steps = [
            (_calls_in(ray.init), "ray._private.node.Node"),
            (_calls_in(Node.__init__), "self.start_head_processes"),
            (_calls_in(Node.start_head_processes), "self.start_api_server"),
        ]
    except (ImportError, AttributeError, OSError, TypeError, SyntaxError):
        # Something has moved, or its source cannot be read.
        return None
    server_starts = {call for calls, _ in steps for call in calls if "start_api_server" in call}
    applies = (
        hasattr(Node, "start_api_server")
        and all(next_step in calls for calls, next_step in steps)
        and server_starts == {"self.start_api_server"}
    )
    return Node if applies else None


def _calls_in(function: Callable[..., object]) -> set[str]:
    """What the function calls, as its source spells it."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    return {ast.unparse(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}


@contextmanager
def _explained() -> Iterator[None]:
    from ray.exceptions import RayError

    try:
        yield
    except RayError as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[-1].rstrip(".")
        raise MlmcError(
            f"The Ray job failed ({cause}). Check that every node has this version of mlmc and "
            "enough memory, then run the command again, without --overwrite, to go on."
        ) from error

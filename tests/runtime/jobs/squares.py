"""A job that squares row numbers, to test the runner apart from any model."""

import os
import signal

import pyarrow as pa

from mlmc.errors import MlmcError
from mlmc.runtime.jobs.runner import Job
from mlmc.runtime.jobs.work import Result, Task

SCHEMA = pa.schema({"square": pa.int64()})


class Squarer:
    notices = ()
    on_one_core = True

    def __init__(self, threads, model="a", stop_at=None, stop=KeyboardInterrupt, home=None):
        self.settings = {"model_hash": model}
        self.threads, self.stop_at, self.stop = threads, stop_at, stop
        self.is_child = home not in (None, os.getpid())
        if self.is_child and stop == "drift":
            self.settings = {"model_hash": "other"}

    def __call__(self, task):
        if self.is_child and self.stop == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.is_child and self.stop == "fail":
            raise MlmcError("The child cannot go on.")
        if self.stop_at in task.rows:
            raise self.stop
        table = pa.table([[n * n for n in task.items]], schema=SCHEMA)
        counts = {"rows": len(task.rows), "in a child": len(task.rows) * self.is_child}
        return Result(task.rows, table, counts)


def squares_job(out, count=300, source="first", **settings):
    return Job(
        out=out,
        label="numbers",
        rows=range(count),
        read=lambda wanted: (Task(rows, list(rows)) for rows in wanted),
        schema=SCHEMA,
        description={"input_hash": source},
        **settings,
    )


class Reporter(Squarer):
    """On Ray, it tells which GPUs it sees and how much of one it has."""

    on_one_core = False

    def __call__(self, task):
        import ray

        reserved = ray.get_runtime_context().get_assigned_resources()
        return os.environ["CUDA_VISIBLE_DEVICES"], reserved["GPU"]

"""A job whose hosts have a device square their numbers, to test feeding apart from any model."""

import os
import signal
import sys
import threading
from functools import partial
from pathlib import Path

import pyarrow as pa

from mlmc.errors import MlmcError
from mlmc.runtime.jobs.device import Description
from mlmc.runtime.jobs.feeding import feeding_executor
from mlmc.runtime.jobs.runner import run_job
from mlmc.runtime.jobs.work import Result
from tests.runtime.jobs.squares import SCHEMA, squares_job

SETTINGS = {"model_hash": "a"}
FAULTY_ROW = 700


class Device:
    description = Description(SETTINGS, [], False, "for the hosts")

    def __init__(self, fault):
        self.fault, self.counts = fault, []

    def run(self, payloads):
        if any(FAULTY_ROW in numbers for numbers in payloads):
            if self.fault == "device killed":
                os.kill(os.getpid(), signal.SIGKILL)
            if self.fault == "device error":
                raise MlmcError("The GPU fell off the bus.")
            if self.fault == "device stuck":
                print("stuck", flush=True)
                threading.Event().wait()
            if self.fault == "bad row":
                raise ValueError("a bad shape")
        if payloads[0]:
            self.counts.append({"rounds": 1})
        return [[n * n for n in numbers] for numbers in payloads]

    def take_counts(self):
        try:
            return self.counts.pop()
        except IndexError:
            return {}


class Host:
    settings, notices, on_one_core = SETTINGS, (), False

    def __init__(self, fault, description, ask):
        assert description == "for the hosts"
        self.fault, self.ask = fault, ask

    def __call__(self, task):
        if self.fault == "host killed" and FAULTY_ROW in task.rows:
            os.kill(os.getpid(), signal.SIGKILL)
        assert self.ask([], 0) == []
        try:
            squares, refused = self.ask(task.items, len(task.items)), 0
        except RuntimeError:
            squares, refused = [n * n for n in task.items], 1
        counts = {"tasks": 1, "refused": refused, f"in {os.getpid()}": 1}
        return Result(task.rows, pa.table([squares], schema=SCHEMA), counts)


def run_fed(out, hosts=1, fault=None):
    with feeding_executor(partial(Device, fault), partial(Host, fault), hosts) as executor:
        return run_job(squares_job(out, 2_000), executor)


if __name__ == "__main__":
    run_fed(Path(sys.argv[1]), fault="device stuck")

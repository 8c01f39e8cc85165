"""A real local Ray that is told that it has a GPU. Its actors never open one."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.waiting import PATIENCE

# Ray changes the signal handlers and the environment of the process that starts it.
SCRIPT = """
import json
from mlmc.runtime.jobs.on_ray import LOCAL, Resources, ray_executor
from mlmc.runtime.jobs.work import Task
from tests.runtime.jobs.squares import Reporter

tasks = [Task(range(row, row + 1), []) for row in range(2)]
with ray_executor(LOCAL, Reporter, Resources(2, gpu=None, device=1)) as executor:
    reports = list(executor.run(tasks, 2))
print(json.dumps(reports))
"""


@pytest.mark.skipif(find_spec("ray") is None, reason="needs the 'ray' extra")
@pytest.mark.slow
def test_two_actors_share_the_chosen_gpu(monkeypatch):
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or the other tests starve Ray's workers
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[3]))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], timeout=PATIENCE)
    assert json.loads(printed.splitlines()[-1]) == [["1", 0.5]] * 2

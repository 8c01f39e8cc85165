"""Hosts that feed one device, in real processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest

from mlmc.errors import MlmcError
from mlmc.runtime.jobs.device import Gathering, Hurry, Request
from tests.runtime.jobs.fed_squares import run_fed
from tests.waiting import has_ended, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


def test_requests_wait_until_there_are_enough_or_their_host_is_idle():
    gathering = Gathering(enough=10)
    gathering.add(0, Request(4, None, 6))
    gathering.add(1, Hurry(9))
    gathering.add(0, Hurry(3))  # for a request that is running already
    assert not gathering.is_due()
    gathering.add(0, Request(5, None, 4))
    assert [request.number for _, request in gathering.take()] == [4, 5]
    gathering.add(1, Hurry(2))  # overtaken by the later one
    gathering.add(1, Request(9, None, 1))
    assert gathering.is_due()


def test_hosts_share_the_work_and_a_bad_request_fails_alone(tmp_path):
    counts = run_fed(tmp_path / "out", hosts=2, fault="bad row").counts
    assert pq.read_table(tmp_path / "out")["square"].to_pylist() == [n * n for n in range(2_000)]
    assert len([name for name in counts if name.startswith("in ")]) == 2
    assert counts["refused"] == 1
    assert 0 < counts["rounds"] <= counts["tasks"]
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("device killed", "The GPU's process was killed.*Progress is kept"),
        ("device error", "fell off the bus"),
        ("host killed", "A worker process was killed.*fewer --workers.*Progress is kept"),
    ],
)
def test_a_failure_stops_the_job_with_a_sentence_and_leaves_no_process(tmp_path, fault, message):
    with pytest.raises(MlmcError, match=message):
        run_fed(tmp_path / "out", fault=fault)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_a_stuck_device_ends_with_its_job(tmp_path, stop):
    with psutil.Popen(
        [sys.executable, "-m", "tests.runtime.jobs.fed_squares", tmp_path / "out"],
        cwd=Path(__file__).parents[3],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        # A shell that runs the tests in the background has set Ctrl-C to be ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        try:
            assert job.stdout.readline() == b"stuck\n"
            processes = [job, *job.children(recursive=True)]
            assert len(processes) > 2
            job.send_signal(getattr(signal, stop))
            wait_until(lambda: all(map(has_ended, processes)))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)

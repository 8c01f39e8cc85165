"""Real `mlmc batch` processes, stopped in every way, against one that ran undisturbed."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from importlib.util import find_spec

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.commands import PROGRAM, imported_by
from tests.readers.forums import REBUTTAL, REVIEW
from tests.waiting import PATIENCE, has_ended, wait_until

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

COUNT = 400


def command(source, out, *flags):
    return [*PROGRAM, "batch", str(source), "--out", str(out), *flags]


def run(source, out, *flags, **settings):
    line = command(source, out, *flags)
    return subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE, **settings)


@contextmanager
def under_way(source, out, *flags):
    """A job that has saved at least one part."""
    job = psutil.Popen(
        command(source, out, *flags),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell that runs the tests in the background has set Ctrl-C to be ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with job:
        try:
            wait_until(lambda: any(out.parent.glob("*.parts/*.part")) or job.poll() is not None)
            assert job.poll() is None, job.stderr.read()
            yield job
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "reviews.parquet"
    rows = [
        {
            "id": f"r{n}",
            "review": REVIEW + f"\n4. Figure {n} is hard to read." * (n % 3),
            "rebuttal": REBUTTAL + f"\n\nWe redrew Figure {n}." * (n % 2) if n % 7 else None,
        }
        for n in range(COUNT)
    ]
    pq.write_table(pa.Table.from_pylist(rows), path)
    return path


@pytest.fixture(scope="module")
def whole(source):
    out = source.with_name("whole.parquet")
    assert run(source, out, "--workers", "1").returncode == 0
    return out


@pytest.fixture
def out(tmp_path):
    return tmp_path / "pairs.parquet"


@pytest.mark.slow
def test_a_killed_job_leaves_no_worker_and_resumes_to_the_same_file(source, whole, out):
    with under_way(source, out, "--workers", "2") as job:
        job.suspend()
        children = job.children(recursive=True)
        assert children
        rival = run(source, out)
        assert (rival.returncode, "Another job" in rival.stderr) == (2, True)
        job.kill()
        wait_until(lambda: all(map(has_ended, children)))
    assert not out.exists()
    resumed = run(source, out, "--workers", "2")
    assert (resumed.returncode, "Resuming" in resumed.stderr) == (0, True)
    assert out.read_bytes() == whole.read_bytes()
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.slow
def test_ctrl_c_and_a_full_disk_end_with_a_sentence_and_resume(source, whole, out):
    import resource

    with under_way(source, out, "--workers", "2") as job:
        os.killpg(job.pid, signal.SIGINT)
        _, said = job.communicate(timeout=PATIENCE)
    assert job.returncode == 130
    assert "Progress is kept" in said and "Traceback" not in said
    full = run(
        source, out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))
    )
    assert full.returncode == 1
    assert "make room" in full.stderr and "Traceback" not in full.stderr
    assert not out.exists()
    assert run(source, out, "--workers", "1").returncode == 0
    assert out.read_bytes() == whole.read_bytes()


@pytest.mark.slow
def test_sigterm_stops_a_job_as_ctrl_c_does(source, out):
    with under_way(source, out, "--workers", "2") as job:
        job.terminate()
        lines = job.communicate(timeout=PATIENCE)[1].splitlines()
    assert (job.returncode, lines[-1].startswith("Stopped. Progress is kept")) == (143, True)


@pytest.mark.parametrize("module", ["typer", "pyarrow"])
def test_ctrl_c_during_an_import_prints_no_traceback(source, out, module):
    script = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda e, a: e == "import" and a[0] == "{module}" and signal.raise_signal(2))
from mlmc.__main__ import main
main()
"""
    line = [PROGRAM[0], "-c", script, "batch", str(source), "--out", str(out)]
    result = subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE)
    assert (result.returncode, "Traceback" in result.stderr, out.exists()) == (130, False, False)


@pytest.mark.parametrize("how", ["closed", "broken"])
def test_a_standard_error_that_nobody_reads_changes_nothing(source, out, how):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        command(source, out, "--id", "r1"),
        stdout=subprocess.PIPE,
        stderr=writer,
        timeout=PATIENCE,
        preexec_fn=(lambda: os.close(2)) if how == "closed" else None,
    )
    os.close(writer)
    assert (result.returncode, result.stdout) == (0, b"")
    assert set(pq.read_table(out)["id"].to_pylist()) == {"r1"}


@pytest.mark.slow
def test_shards_together_equal_one_process(source, whole, tmp_path):
    for number in (1, 2):
        assert run(source, tmp_path / str(number), "--shard", f"{number}/2").returncode == 0
    joined = pa.concat_tables(pq.read_table(tmp_path / name) for name in "12")
    expected = pq.read_table(whole)
    assert joined.drop_columns("score") == expected.drop_columns("score")
    # Shards batch the reviews differently, which may move a score's last digits.
    assert joined["score"].to_pylist() == pytest.approx(expected["score"].to_pylist(), abs=1e-5)


@pytest.mark.skipif(find_spec("ray") is None, reason="needs the 'ray' extra")
@pytest.mark.slow
def test_ray_with_an_actor_killed_equals_one_process(source, whole, out, monkeypatch):
    monkeypatch.setenv("RAY_worker_niceness", "0")  # or the other tests starve Ray's workers
    flags = ("--ray", "local", "--workers", "1")
    with under_way(source, out, *flags) as job:
        actors, addresses = [], set()
        for child in job.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                if "".join(child.cmdline()).startswith("ray::MapWorker"):
                    child.kill()
                    actors.append(child)
        for child in job.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                assert not "".join(child.cmdline()).count("dashboard/dashboard.py")
                addresses |= {c.laddr.ip for c in child.net_connections() if c.status == "LISTEN"}
        assert len(actors) == 1 and not out.exists()
        _, said = job.communicate(timeout=PATIENCE)
    assert job.returncode == 0, said
    assert addresses and addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    again = run(source, out, *flags)
    assert (again.returncode, "Nothing to do" in again.stderr) == (0, True)
    assert out.is_dir()
    assert pq.read_table(out).sort_by("row") == pq.read_table(whole)


def test_kept_columns_of_any_type_keep_their_values(tmp_path, out):
    kept = {
        "posted": pa.array([1_700_000_000_000_000_001], pa.timestamp("ns", "UTC")),
        "took": pa.array([[1]], pa.list_(pa.duration("ns"))),
        "day": pa.array([20_000], pa.date32()),
        "scores": pa.array([[("novelty", 3)]], pa.map_(pa.string(), pa.int64())),
        "fee": pa.array([3], pa.decimal128(5, 2)),
    }
    key = pa.array([bytes(16)], pa.uuid())
    columns = {"review": [""], "rebuttal": [""], "key": key, **kept}
    pq.write_table(pa.table(columns), tmp_path / "in.parquet")
    job = run(tmp_path / "in.parquet", out, *(f"--keep={name}" for name in ["key", *kept]))
    assert job.returncode == 0, job.stderr
    assert pq.read_table(out).select(list(kept)).to_pylist() == pa.table(kept).to_pylist()
    assert pq.read_table(out)["key"].to_pylist() == ["00000000-0000-0000-0000-000000000000"]


def test_start_up_imports_only_what_it_needs(source, out, tmp_path, monkeypatch):
    # A plain install has no pandas. Where there is one, Arrow imports it, and it imports much more.
    (tmp_path / "pandas.py").write_text("raise ModuleNotFoundError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert not imported_by("batch", "--help") & {"numpy", "pyarrow", "onnxruntime"}
    one_review = imported_by("batch", source, "--out", out, "--shard", f"1/{COUNT}")
    assert "onnxruntime" in one_review
    assert not one_review & {"pyarrow.dataset", "pyarrow.compute", "rich", "torch"}

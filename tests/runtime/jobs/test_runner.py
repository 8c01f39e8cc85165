import errno
import os
from dataclasses import replace
from functools import partial

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlmc.errors import InputError, MlmcError
from mlmc.runtime.cores import usable_cores
from mlmc.runtime.jobs import output
from mlmc.runtime.jobs.local import LocalExecutor
from mlmc.runtime.jobs.parts import locked
from mlmc.runtime.jobs.runner import run_job
from mlmc.runtime.jobs.shard import Shard
from mlmc.runtime.jobs.work import task_rows
from tests.runtime.jobs.squares import Squarer, squares_job

SQUARES = [n * n for n in range(300)]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "squares.parquet"


def run(job, cores=1, **worker):
    return run_job(job, LocalExecutor(partial(Squarer, **worker), cores, len(job.rows)))


def interrupt(job):
    with pytest.raises(KeyboardInterrupt):
        run(job, stop_at=64)


def written(out):
    return pq.read_table(out)["square"].to_pylist()


def test_a_stopped_job_goes_on_and_gives_the_same_file(out, tmp_path):
    interrupt(squares_job(out))
    assert not out.exists()
    outcome = run(squares_job(out))
    assert (outcome.rows_run, outcome.counts["rows"]) == (300 - 64, 300)
    assert list(tmp_path.iterdir()) == [out]
    run(squares_job(tmp_path / "whole"))
    assert out.read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_damaged_part_is_done_again(out, tmp_path):
    interrupt(squares_job(out))
    (part,) = tmp_path.glob("*.parts/*.part")
    part.write_bytes(part.read_bytes()[:-30])
    assert run(squares_job(out)).rows_run == 300
    assert written(out) == SQUARES


@pytest.mark.parametrize("place", range(0, 100, 7))
def test_one_flipped_bit_never_reaches_the_output(out, tmp_path, place):
    interrupt(squares_job(out))
    (part,) = tmp_path.glob("*.parts/*.part")
    data = bytearray(part.read_bytes())
    data[(len(data) - 1) * place // 98] ^= 1 << place % 8
    part.write_bytes(data)
    assert run(squares_job(out)).rows_run == 300
    assert written(out) == SQUARES


def test_a_part_that_is_damaged_while_the_job_runs_is_done_again(out, tmp_path):
    def read(wanted):
        yield from squares_job(out).read(wanted)
        if len(wanted) > 1:
            min(tmp_path.glob("*.parts/*.part")).write_bytes(b"damaged")

    assert run(replace(squares_job(out), read=read)).counts["rows"] == 300
    assert written(out) == SQUARES


@pytest.mark.parametrize(("name", "last"), [("a.csv", "89401"), ("a.jsonl", '{"square": 89401}')])
def test_an_export_resumes_and_is_recognised_when_finished(tmp_path, name, last):
    out = tmp_path / name
    interrupt(squares_job(out))
    assert not out.exists()
    assert run(squares_job(out)).rows_run == 300 - 64
    assert (out.read_text("utf-8").splitlines()[-1], list(tmp_path.iterdir())) == (last, [out])
    assert run(squares_job(out)).rows_run is None
    with pytest.raises(InputError, match="different input"):
        run(squares_job(out, source="second"))
    out.write_text("edited")
    with pytest.raises(InputError, match="already exists"):
        run(squares_job(out))


def test_long_rows_make_short_tasks():
    sizes = [10] * 5 + [3_000_000, 3_000_000, 9_000_000, 10, 10]
    assert task_rows(range(2, 10), sizes) == [range(2, 6), range(6, 7), range(7, 8), range(8, 10)]


def test_a_full_disk_loses_nothing(out, monkeypatch):
    def fill(path, *_):
        path.write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch, pytest.raises(MlmcError, match=r"No space.*make room"):
        patch.setattr(output, "write_table", fill)
        run(squares_job(out))
    assert not out.exists()
    assert run(squares_job(out)).rows_run == 0
    assert written(out) == SQUARES


@pytest.mark.parametrize("folder", [False, True])
def test_a_finished_job_does_nothing(out, folder):
    run(squares_job(out, folder=folder))
    stamp = out.stat().st_mtime_ns
    outcome = run(squares_job(out, folder=folder), stop_at=0)
    assert (outcome.rows_run, outcome.counts["rows"], out.stat().st_mtime_ns) == (None, 300, stamp)
    assert written(out) == SQUARES


@pytest.mark.parametrize("begin", [interrupt, run])
def test_another_job_is_never_mixed_in(out, begin):
    begin(squares_job(out))
    with pytest.raises(InputError, match=r"different input and model\..*--overwrite"):
        run(squares_job(out, source="second"), model="b")
    assert run(squares_job(out, source="second", overwrite=True)).rows_run == 300


def test_an_old_output_stays_until_the_new_one_is_whole(out):
    out.write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        run(squares_job(out))
    interrupt(squares_job(out, overwrite=True))
    assert out.read_text() == "mine"
    assert run(squares_job(out)).rows_run == 300 - 64


def test_a_file_that_appeared_since_the_job_stopped_is_not_replaced(out):
    interrupt(squares_job(out))
    out.write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        run(squares_job(out))


def test_a_filtered_output_does_not_pass_for_the_finished_job(out):
    run(squares_job(out))
    pq.write_table(pq.read_table(out).slice(5), out)
    with pytest.raises(InputError, match="already exists"):
        run(squares_job(out))


def test_files_and_folders_replace_each_other(out, monkeypatch):
    monkeypatch.setattr(output, "_TABLES_A_FILE", 4)
    for folder in (False, True, True, False):
        run(squares_job(out, folder=folder, overwrite=True))
        assert (out.is_dir(), written(out)) == (folder, SQUARES)


@pytest.mark.parametrize("name", ["squares.parquet", "squares.parquet.parts"])
def test_a_folder_of_other_files_is_left_alone(out, tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "thesis.tmp").write_text("mine")
    with pytest.raises(InputError, match=r"hoose another --out"):
        run(squares_job(out, overwrite=True))
    assert (tmp_path / name / "thesis.tmp").read_text() == "mine"


def test_one_job_an_output(out):
    with locked(out), pytest.raises(InputError, match="Another job"):
        run(squares_job(out))


@pytest.mark.parametrize("folder", [False, True])
def test_no_rows_still_give_a_table(out, folder):
    run(squares_job(out, count=0, folder=folder))
    assert written(out) == []


def test_children_share_a_large_job_but_not_a_small_one(out, tmp_path):
    assert 0 < run(squares_job(out), 2, home=os.getpid()).counts["in a child"] < 300
    assert written(out) == SQUARES
    assert run(squares_job(tmp_path / "small", 150), 2, home=os.getpid()).counts["in a child"] == 0


@pytest.mark.parametrize(
    ("stop", "message"),
    [("die", "fewer --workers"), ("fail", "cannot go on"), ("drift", "the job's model hash")],
)
def test_trouble_in_a_child_stops_the_job_with_a_sentence(out, stop, message):
    with pytest.raises(MlmcError, match=message):
        run(squares_job(out), 2, home=os.getpid(), stop=stop)
    run(squares_job(out))
    assert written(out) == SQUARES


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.integers(0, 2_000), st.integers(1, 9))
def test_shards_and_tasks_cover_every_row_once(total, count):
    shards = [Shard(number, count).rows(total) for number in range(1, count + 1)]
    tasks = [rows for shard in shards for rows in task_rows(shard)]
    assert [row for rows in tasks for row in rows] == list(range(total))
    assert all(0 < len(rows) <= 64 for rows in tasks)


@pytest.mark.parametrize("text", ["0/4", "5/4", "1", "1/0", "a/b", "-1/2"])
def test_a_wrong_shard_is_explained(text):
    with pytest.raises(InputError, match="K from 1 to N"):
        Shard.parse(text)


def test_a_container_quota_limits_the_cores(tmp_path):
    quota = tmp_path / "cpu.max"
    quota.write_text("50000 100000\n")
    assert usable_cores(quota) == 1
    quota.write_text("max 100000\n")
    assert usable_cores(quota) == usable_cores(tmp_path / "absent")

"""Where a job's workers run, and that a fed GPU finds what the CPU does."""

import multiprocessing
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mlmc.errors import MlmcError
from mlmc.model.batching import skewed_cells
from mlmc.runtime import batch, execution
from mlmc.runtime.backends.base import GPU_BUDGET, Backend
from mlmc.runtime.backends.shared import full_batches
from mlmc.runtime.execution import Workers, choose_executor
from mlmc.runtime.jobs import on_ray
from mlmc.runtime.jobs.output import read_metadata
from mlmc.runtime.jobs.work import Task
from mlmc.runtime.options import RunOptions
from mlmc.runtime.pipeline import Pipeline
from mlmc.runtime.tally import Tally
from tests.commands import mlmc
from tests.corpus import quoting_review
from tests.runtime.stand_ins import Named, on_pretender

GPU = SimpleNamespace(budget=GPU_BUDGET)
GPU.most_tables = partial(Backend.most_tables, GPU)


def test_every_table_is_in_one_batch_that_holds_it_within_the_budget():
    shapes = list(map(tuple, np.random.default_rng(0).geometric(1 / 40, (600, 2)).tolist()))
    shapes.append((2_000, 125))
    batches = full_batches(shapes, GPU)
    assert sorted(m for each in batches for m in each.members) == list(range(len(shapes)))
    for each in batches:
        assert (np.array([shapes[m] for m in each.members]) <= each.shape).all()
        cells = len(each.members) * skewed_cells(each.shape)
        assert len(each.members) == 1 or cells <= GPU_BUDGET.cells


def test_a_small_batch_rides_only_in_one_that_covers_it():
    batches = full_batches([(30, 60), (5, 5), (20, 33), (40, 5)], GPU)
    assert [(each.shape, each.members) for each in batches] == [
        ((32, 64), [0, 2]),
        ((64, 8), [3, 1]),
    ]


def test_a_fed_gpu_finds_what_the_cpu_does(tmp_path, monkeypatch):
    review, rebuttal = quoting_review()
    rows = [
        {"review": review + "\nWhy is it slow?" * (n % 11), "rebuttal": rebuttal if n % 5 else None}
        for n in range(200)
    ]
    source, outs = tmp_path / "in.parquet", [tmp_path / "cpu.parquet", tmp_path / "gpu.parquet"]
    pq.write_table(pa.Table.from_pylist(rows), source)
    mlmc("batch", source, "--out", outs[0], "--backend", "cpu", "--workers", 1)
    monkeypatch.setattr(batch, "PairsWorker", on_pretender)
    mlmc("batch", source, "--out", outs[1], "--backend", "cuda", "--workers", 2)
    expected, actual = map(pq.read_table, outs)
    scores = ["score", "open_score"]
    assert actual.drop_columns(scores) == expected.drop_columns(scores)
    for name in scores:
        assert actual[name].to_pylist() == pytest.approx(expected[name].to_pylist(), abs=1e-4)
    metadata = read_metadata(outs[1])
    assert (metadata["backend"], metadata["counts"][Tally.TABLES_ON_GPU]) == ("cuda", 200)
    assert not multiprocessing.active_children()


def test_a_host_for_torch_has_the_checkpoint_s_settings():
    options = RunOptions(Path(__file__).parents[1] / "formats" / "v2-static", "torch")
    whole = Pipeline.open(options)
    host = Pipeline.open(options, whole.backend)
    assert (host.model_hash, host.threshold) == (whole.model_hash, whole.threshold)


@pytest.mark.parametrize("crashes", [False, True])
def test_auto_goes_on_with_the_cpu_and_children_do_not_try_the_gpu_again(monkeypatch, crashes):
    monkeypatch.setattr(execution, "has_driver", lambda: True)
    workers = Workers(partial(Named, crashes), RunOptions(device=1))
    with choose_executor(workers, 200, 1 if crashes else 2, None, None) as executor:
        assert not multiprocessing.active_children()
        opened = set(executor.run([Task(range(1), [])] * 3, 200))
    assert opened == {RunOptions(backend="cpu", threads=1)}
    assert ["exit status 7" in notice.text for notice in executor.notices] == [True] * crashes


def test_a_named_back_end_whose_process_dies_as_it_opens_is_an_error():
    workers = Workers(partial(Named, True), RunOptions(backend="cuda"))
    with (
        pytest.raises(MlmcError, match=r"GPU's process ended \(exit status 7\).*mlmc doctor"),
        choose_executor(workers, 200, 1, None, None),
    ):
        pass
    assert not multiprocessing.active_children()


@pytest.mark.parametrize(("address", "first_device"), [("local", 1), ("cluster:6379", 0)])
def test_ray_s_actors_prepare_their_own_machine(monkeypatch, address, first_device):
    monkeypatch.setattr(on_ray, "ray_executor", lambda *arguments: arguments)
    prepared, options = [], RunOptions(backend="tensorrt", device=1)
    workers = Workers(partial(Named, False), options, prepare=prepared.append)
    _, open_first, resources, settle = choose_executor(workers, 200, 3, address, None)
    assert resources == on_ray.Resources(actors=3, gpu=True, device=1)
    open_first(1)
    settle({"backend": "tensorrt"})(1)
    assert [each.device for each in prepared] == [first_device, 0]

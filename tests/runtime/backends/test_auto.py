"""`auto` takes the faster path, and `mlmc doctor --benchmark` finds out which that is."""

import json
from dataclasses import replace

import pytest

from mlmc.model.bundle import Bundle
from mlmc.runtime import comparison
from mlmc.runtime.backends.auto import plan
from mlmc.runtime.backends.speeds import Speed, break_even, measured, remember
from mlmc.runtime.options import GPU_BACKENDS, RunOptions, Workload
from tests.commands import mlmc, refused

GPU = "Fake RTX (SM 86)"
SPEEDS = {"cpu": Speed(1, 100, 4), "cuda": Speed(5, 300, 4), "tensorrt": Speed(60, 400, 4)}


def tried(bundle, *workload, device=None):
    options = RunOptions(device=device, workload=Workload(*workload) if workload else None)
    return list(plan(bundle, options).gpu_backends)


@pytest.fixture
def heavy(bundle, monkeypatch):
    config = replace(bundle.config, token_vectors="frozen", corpus_width=0)
    monkeypatch.setattr(Bundle, "config", config)
    return bundle


def test_unmeasured_static_vectors_stay_on_the_cpu_and_say_how_to_compare(
    bundle, cuda, with_driver, rr_files
):
    said = mlmc("evaluate", rr_files[1], "--model", bundle.folder).stderr
    assert "Back end: cpu" in said and "mlmc doctor --benchmark" in said
    assert not any(session.asked for session in cuda.sessions) and not with_driver.is_started
    assert tried(bundle, 10**6, 4) == []
    assert tried(bundle, device=0) == list(GPU_BACKENDS)


def test_a_transformer_takes_the_gpu_unless_that_was_measured_to_be_slower(heavy, with_driver):
    assert tried(heavy) == list(GPU_BACKENDS)
    remember(heavy.hash, GPU, SPEEDS | {"cpu": Speed(1, 300, 4)})
    assert tried(heavy) == ["tensorrt"]
    remember(heavy.hash, GPU, {"cpu": SPEEDS["cpu"]})
    assert tried(heavy) == []


@pytest.mark.parametrize(
    ("reviews", "cores", "expected"),
    [
        (300, 4, []),
        (3_000, 4, ["cuda"]),
        (300_000, 4, ["tensorrt", "cuda"]),
        (300_000, 1, ["tensorrt", "cuda"]),
        (300_000, 16, []),
    ],
)
def test_the_choice_follows_the_job_s_size_and_cores(bundle, with_driver, reviews, cores, expected):
    remember(bundle.hash, GPU, SPEEDS)
    assert tried(bundle, reviews, cores) == expected
    assert with_driver.is_started == bool(expected)


def test_the_size_that_doctor_names_is_where_the_choice_turns(bundle, with_driver):
    remember(bundle.hash, GPU, SPEEDS)
    size = break_even(SPEEDS, "cuda")
    assert [tried(bundle, reviews, 4) for reviews in (size - 1, size)] == [[], ["cuda"]]
    assert tried(bundle) == []


def test_a_measurement_counts_only_for_its_model_and_gpu(bundle, with_driver):
    remember("another model", GPU, SPEEDS)
    remember(bundle.hash, "Fake H100 (SM 90)", SPEEDS)
    assert tried(bundle, 3_000, 4) == []
    assert tried(bundle, 3_000, 4, device=1) == ["cuda"]


@pytest.mark.parametrize(
    "record", ["", [], {GPU: 3}, {GPU: {}}, {GPU: {"cpu": {"start": 1, "rate": 0, "workers": 1}}}]
)
def test_a_damaged_record_counts_as_none(bundle, tmp_path, record):
    remember(bundle.hash, GPU, SPEEDS)
    (file,) = (tmp_path / "cache" / "speeds").iterdir()
    file.write_text(json.dumps(record))
    assert measured(bundle.hash) == {}


@pytest.mark.parametrize("backend", ["cpu", "cuda"])
def test_a_job_keeps_the_back_end_that_it_began_on(bundle, cuda, rr_files, tmp_path, backend):
    command = ("batch", rr_files[1], "--model", bundle.folder, "--out", tmp_path / "out.parquet")
    mlmc(*command, "--backend", backend)
    other = "cuda" if backend == "cpu" else "cpu"
    remember(bundle.hash, GPU, {backend: Speed(9, 1, 64), other: Speed(0, 1e6, 64)})
    assert "Nothing to do" in mlmc(*command).stderr
    assert f"Back end: {other}" in mlmc(*command, "--overwrite").stderr


@pytest.fixture
def benchmark(bundle, cuda, monkeypatch):
    """benchmark(cuda_seconds) runs the jobs in this process, and makes up their times."""

    def run(cuda_seconds):
        def run_batch(arguments, limit):
            if not {"--backend=cpu", "--backend=cuda"} & set(arguments):
                raise comparison.JobFailed("It is not installed.")
            mlmc("batch", *arguments)
            start, seconds = (2, cuda_seconds) if "--backend=cuda" in arguments else (1, 9)
            return start if arguments[0].endswith("1-reviews.parquet") else seconds

        monkeypatch.setattr(comparison, "run_batch", run_batch)
        return mlmc("doctor", "--benchmark", "--model", bundle.folder, "--reviews", 2).stdout

    return run


def test_the_benchmark_prints_a_table_and_remembers_the_winner(bundle, benchmark):
    report = benchmark(cuda_seconds=4)
    assert "| cpu | 2 | 9.0 s | 1.0 s | 0.2 |" in report
    assert "| cuda on GPU 0 | 2 | 4.0 s | 2.0 s | 1.0 |  | 100.00% |" in report
    assert "tensorrt on GPU 0 did not run. It is not installed." in report
    assert "auto now takes cuda for jobs from about 1 review," in report
    assert tried(bundle, 50, 1) == ["cuda"]
    assert "auto now takes cpu" in benchmark(cuda_seconds=10)
    assert tried(bundle, 50, 1) == []


def test_a_back_end_that_disagrees_never_wins(bundle, benchmark, monkeypatch):
    on_cpu = {(0, "paired", start): 0.5 for start in range(50)}
    outputs = iter([on_cpu, dict(list(on_cpu.items())[1:])])
    monkeypatch.setattr(comparison, "findings_in", lambda _: next(outputs))
    assert "cuda on GPU 0 disagrees with cpu" in benchmark(cuda_seconds=3)
    assert list(measured(bundle.hash)[GPU]) == ["cpu"]


def test_a_job_that_fails_or_hangs_is_reported(tmp_path):
    with pytest.raises(comparison.JobFailed, match=r"absent.*exit status 2"):
        comparison.run_batch([str(tmp_path / "absent"), f"--out={tmp_path / 'out.parquet'}"], None)
    with pytest.raises(comparison.JobFailed, match="was stopped"):
        comparison.run_batch(["--help"], 0.001)


def test_the_benchmark_s_options_need_the_benchmark():
    refused("doctor", "--reviews", 5, match="Add --benchmark")

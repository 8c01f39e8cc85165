"""Parity with torch on the CPU, on a real GPU: `pytest -m gpu`."""

from importlib.util import find_spec
from math import isfinite

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mlmc.export.bundling import convert_bundle
from mlmc.export.engines import ensure_engines
from mlmc.model.analysis import Exchange
from mlmc.model.bundle import ENCODER, TABLE, Bundle
from mlmc.model.manifest import CHECKPOINT
from mlmc.model.parity import GPU_TOLERANCES, Probe, check_probes
from mlmc.readers.rr import read_rr
from mlmc.runtime.backends.nvidia import has_driver
from mlmc.runtime.backends.probing import sample_sentences, sample_tables
from mlmc.runtime.comparison import agreement, findings_in
from mlmc.runtime.invented_reviews import invented_reviews
from mlmc.runtime.jobs.output import read_metadata
from mlmc.runtime.options import RunOptions
from mlmc.runtime.pipeline import Pipeline
from mlmc.runtime.tally import Tally
from tests.commands import mlmc

pytestmark = pytest.mark.gpu

# Between them they take every default profile, and go back to the first.
SENTENCES = [[4], [3, 30, 11], [100, 2, 57], [9] * 40]
TABLES = [[(1, 1)], [(2, 9), (15, 2), (8, 8)], [(40, 7), (5, 61)], [(130, 3)], [(3, 70)], [(6, 5)]]


def lacking(backend):
    """What is not installed. Anything else that keeps a back end from opening is a failure."""
    if not has_driver():
        return "an NVIDIA driver"
    if backend == "torch":
        import torch

        return None if torch.cuda.is_available() else "a CUDA build of torch, and a GPU"
    if backend == "cuda":
        import onnxruntime

        has_provider = "CUDAExecutionProvider" in onnxruntime.get_available_providers()
        return None if has_provider else "onnxruntime-gpu"
    has_tensorrt = find_spec("tensorrt") or find_spec("tensorrt_rtx")
    return None if has_tensorrt else "the tensorrt or tensorrt-rtx extra"


def require(backend):
    if missing := lacking(backend):
        pytest.skip(f"{backend} on a GPU needs {missing}")


def assert_parity(pipeline, checkpoint, precision, dev):
    reference = Pipeline.open(RunOptions(checkpoint, "torch"))
    host, cpu = reference.host, reference.backend
    cases = [(ENCODER, sample_sentences(host, lengths, seed=5)) for lengths in SENTENCES]
    cases += [(TABLE, sample_tables(host, cpu, shapes, seed=5)) for shapes in TABLES]
    probes = [Probe(graph, inputs, cpu.run(graph, inputs)) for graph, inputs in cases]
    worst = check_probes(pipeline.backend.run, probes, GPU_TOLERANCES[precision])
    print(f"{pipeline.backend_name} in {precision} differs from torch by {worst:.1e}")

    exchanges = [Exchange(each.review, each.rebuttal) for each in read_rr(dev)]
    expected, actual = (each.analyse(exchanges) for each in (reference, pipeline))
    for one, other in zip(expected, actual, strict=True):
        assert (one.points, one.answers, one.pairs) == (other.points, other.answers, other.pairs)
    assert not pipeline.counters, "some of the work went to the CPU"


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("backend", ["tensorrt", "cuda"])
def test_a_bundle_matches_torch(
    checkpoint_of, bundle_of, rr_files, tmp_path, backend, preset, precision
):
    require(backend)
    convert_bundle(Bundle.open(bundle_of(preset)), tmp_path / "bundle", precision)
    options = RunOptions(tmp_path / "bundle", backend)
    if backend == "tensorrt":
        ensure_engines(options)
    assert_parity(Pipeline.open(options), checkpoint_of(preset), precision, rr_files[1])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_torch_on_cuda_matches_torch_on_the_cpu(checkpoint_of, rr_files, preset):
    require("torch")
    pipeline = Pipeline.open(RunOptions(checkpoint_of(preset), "torch", device=0))
    assert_parity(pipeline, checkpoint_of(preset), "fp32", rr_files[1])


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_an_epoch_on_cuda_gives_a_checkpoint_for_the_cpu(tiny_config, rr_files, tmp_path, preset):
    require("torch")
    from mlmc.training.run import train

    train(tiny_config(preset, epochs=1), rr_files[:1], rr_files[1:], tmp_path, "cuda")
    (epoch,) = CHECKPOINT.read(tmp_path)["training"]["history"]
    assert isfinite(epoch["loss"])
    on_gpu = Pipeline.open(RunOptions(tmp_path, "torch", device=0))
    assert_parity(on_gpu, tmp_path, "fp32", rr_files[1])


@pytest.mark.parametrize("backend", ["cuda", "tensorrt", "torch"])
def test_a_job_that_feeds_the_gpu_finds_what_the_cpu_does(tmp_path, backend):
    require(backend)
    source, outs = tmp_path / "in.parquet", [tmp_path / "cpu.parquet", tmp_path / "gpu.parquet"]
    pq.write_table(pa.Table.from_pylist(list(invented_reviews(400))), source)
    mlmc("batch", source, "--out", outs[0], "--backend", "cpu", "--workers", 4)
    mlmc("batch", source, "--out", outs[1], "--backend", backend, "--device", 0, "--workers", 4)
    found = agreement(*map(findings_in, outs), least=0.99)
    print(f"{backend} against the CPU: {found}")
    assert found.is_enough
    assert read_metadata(outs[1])["counts"][Tally.TABLES_ON_GPU] == 400

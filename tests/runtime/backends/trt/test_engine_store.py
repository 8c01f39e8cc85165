"""Which engines are used, rebuilt or refused, and where they are kept."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from mlmc.errors import InputError
from mlmc.export.bundling import convert_bundle
from mlmc.export.engines import Target, ensure_engines, export_engines
from mlmc.model import bundle as bundle_module
from mlmc.model import manifest
from mlmc.model.bundle import ENCODER, TABLE, Bundle
from mlmc.runtime.backends.choice import open_model
from mlmc.runtime.backends.nvidia import GpuError
from mlmc.runtime.backends.trt.profiles import choose_profile, parse_profiles
from mlmc.runtime.backends.trt.store import Engines, NoEngines
from mlmc.runtime.options import RunOptions
from tests.commands import mlmc, refused
from tests.corpus import rr_text

PROFILES = {ENCODER: [(8, 64)], TABLE: [(4, 16, 16)]}
LONG_REVIEW = "It is long.\tO\tO\tReview\t9\n" * 9 + "Thanks.\tO\tO\tReply\t9\n"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.parametrize("change", ["version", "gpu", "model", "engine", "missing", "record"])
def test_stale_engines_are_refused_then_rebuilt(bundle, trt, with_driver, tmp_path, change):
    folder = export_engines(bundle, Target.find(None), PROFILES).folder
    assert folder == bundle.folder
    if change == "version":
        trt.__version__ = "11.0.0"
    elif change == "gpu":
        with_driver.gpus = [("Another RTX", 86)]
    elif change == "model":
        convert_bundle(bundle, folder := tmp_path / "fp16", "fp16")
        for file in bundle.folder.glob("*engine*"):
            shutil.copy(file, folder)
    elif change == "missing":
        (folder / "table.engine").unlink()
    else:
        (folder / {"engine": "table.engine", "record": "engines.json"}[change]).write_text("[]")
    options, before = RunOptions(folder, "tensorrt"), contents(folder)

    with pytest.raises(NoEngines, match=r"mlmc export --bundle .* --tensorrt"):
        open_model(options)
    ensure_engines(options)
    assert open_model(options).backend.name == "tensorrt"
    assert contents(folder) == before
    (rebuilt,) = map(Engines.read, (tmp_path / "cache" / "engines").glob("*"))
    assert (rebuilt.profiles == PROFILES) == (change != "record")


def test_engines_are_built_once_unless_the_profiles_change(bundle, trt):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda _: export_engines(bundle, Target.find(None), PROFILES), range(3)))
    ensure_engines(RunOptions(bundle.folder, "tensorrt"))
    assert len(trt.builds) == 2
    assert not any(config._flags for config in trt.builds), "TF32 is off"
    export_engines(bundle, Target.find(None), PROFILES | {TABLE: [(1, 8, 8)]})
    assert Engines.read(bundle.folder).profiles[TABLE] == [(1, 8, 8)]


@pytest.mark.parametrize("method", ["add_optimization_profile", "build_serialized_network"])
def test_a_failed_build_keeps_the_earlier_engines(bundle, trt, method):
    export_engines(bundle, Target.find(None), PROFILES)
    before = contents(bundle.folder)
    trt.failing[method] = "the reason"
    with pytest.raises(GpuError, match="the reason"):
        export_engines(bundle, Target.find(None), {})
    assert contents(bundle.folder) == before


def test_timings_are_kept_for_each_gpu_and_a_damaged_cache_is_replaced(bundle, trt, tmp_path):
    export_engines(bundle, Target.find(0), PROFILES)
    (first,) = (tmp_path / "cache" / "timings").glob("*.cache")
    export_engines(bundle, Target.find(1), PROFILES)
    assert [file.read_bytes() for file in first.parent.glob("*.cache")] == [b"timed;" * 2] * 2
    first.write_text("damaged")
    export_engines(bundle, Target.find(0), PROFILES)
    assert first.read_bytes() == b"timed;" * 2


def test_rtx_engines_built_with_no_gpu_serve_those_that_they_support(bundle, rtx, with_driver):
    with_driver.gpus = []
    assert "have not run" in mlmc("export", "--bundle", bundle.folder, "--tensorrt").stderr
    options = RunOptions(bundle.folder, "tensorrt")
    with_driver.gpus = [("Ada", 89)]
    assert open_model(options).backend.name == "tensorrt"

    with_driver.gpus = [("Turing", 75)]
    with pytest.raises(NoEngines):
        open_model(options)
    ensure_engines(options)
    assert rtx.builds[-1]._capability == rtx.ComputeCapability.SM75

    with_driver.gpus = [("H100", 90)]
    with pytest.raises(GpuError, match=r"does not support H100.*\[tensorrt\]"):
        ensure_engines(options)


def test_tensorrt_itself_builds_only_on_a_gpu(trt, no_driver):
    with pytest.raises(GpuError, match="builds only on a GPU; the 'tensorrt-rtx' extra"):
        Target.find(None)


def test_a_missing_extra_is_named(with_driver, monkeypatch):
    for name in ("tensorrt", "tensorrt_rtx"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(GpuError, match=r'pip install "\.\[tensorrt\]"'):
        Target.find(None)


@pytest.mark.parametrize("export_first", [True, False])
def test_the_built_in_model_runs_and_its_folder_is_left_alone(
    bundle, trt, tmp_path, monkeypatch, export_first
):
    for module in (manifest, bundle_module):
        monkeypatch.setattr(module, "BUILT_IN_MODEL", bundle.folder)
    before = contents(bundle.folder)
    if export_first:
        said = mlmc(
            "export", "--bundle", "default", "--tensorrt", "--table-profile", "4x8x8"
        ).stderr
        assert "passed the probe check on Fake RTX" in said

    source = tmp_path / "reviews.txt"
    source.write_text(rr_text(10) + "\n" + LONG_REVIEW)
    found, said = {}, {}
    for name in ("tensorrt", "cpu"):
        out = tmp_path / f"{name}.parquet"
        said[name] = mlmc("batch", source, "--out", out, "--backend", name).stderr
        found[name] = pq.read_table(out)
    scores = ["score", "open_score"]
    assert found["tensorrt"].drop_columns(scores).equals(found["cpu"].drop_columns(scores))
    for name in scores:
        expected = pytest.approx(found["cpu"][name].to_pylist(), abs=1e-4)
        assert found["tensorrt"][name].to_pylist() == expected
    assert "paired" in found["cpu"]["status"].to_pylist()
    assert ("beyond the largest TensorRT profile" in said["tensorrt"]) == export_first
    assert len(trt.builds) == 2
    assert contents(Bundle.open(bundle.folder).folder) == before


def test_an_export_fails_if_its_engines_give_wrong_results(bundle, trt):
    trt.wrong_profiles = {0}
    refused("export", "--bundle", bundle.folder, "--tensorrt", match="wrong results", status=1)


def test_profiles_grow_to_the_sizes_that_batches_are_padded_to():
    assert parse_profiles(TABLE, ["2x200x20", "5X8×8"], 128) == [(5, 8, 8), (2, 256, 32)]
    assert parse_profiles(ENCODER, ["9x150", "9x20"], 200) == [(9, 32), (9, 200)]


@pytest.mark.parametrize("text", ["", "8x8", "0x8x8", "-1x8x8", "8x8x8x8", "ax8x8", "9" * 5000])
def test_a_malformed_profile_is_refused(text):
    with pytest.raises(InputError, match="--table-profile takes REVIEWSxIxJ"):
        parse_profiles(TABLE, [text], 128)


def test_of_equal_profiles_the_smallest_batch_that_needs_no_cutting_wins():
    profiles = [(32, 8, 8), (1, 8, 8), (4, 8, 8)]
    assert [choose_profile(profiles, (batch, 8, 8)) for batch in (1, 3, 40)] == [1, 2, 0]

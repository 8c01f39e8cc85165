"""The cuda back end, `auto` and `mlmc doctor`."""

import logging
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock

import onnxruntime
import pytest

from mlmc import Extractor
from mlmc.errors import InputError
from mlmc.export.engines import Target, export_engines
from mlmc.model.bundle import TABLE
from mlmc.runtime.backends import diagnosis, onnx_cuda
from mlmc.runtime.backends.choice import open_model
from mlmc.runtime.backends.nvidia import GpuError, has_driver
from mlmc.runtime.options import RunOptions
from tests.commands import mlmc
from tests.runtime.backends.cases import assert_same, tables


def opened(bundle, backend, device=None):
    return open_model(RunOptions(bundle.folder, backend, device, threads=1))


def test_cuda_runs_on_the_chosen_gpu_without_tf32_or_a_silent_fallback(bundle, cuda):
    opened(bundle, "cuda", device=1)
    assert len(cuda.sessions) == 2
    for session in cuda.sessions:
        assert (session.asked[1]["device_id"], session.asked[1]["use_tf32"]) == (1, 0)
        assert not session._enable_fallback


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"loads": False}, r"did not load \(Failed to load libcublas.so\).*\[gpu\]"),
        ({"gain": 1.01}, "wrong results"),
        ({"gain": float("nan")}, "wrong results"),
        ({"error": "CUDA failure 700"}, "CUDA failure 700"),
    ],
)
def test_cuda_fails_with_its_cause(bundle, cuda, fault, message):
    vars(cuda).update(fault)
    with pytest.raises(GpuError, match=message):
        opened(bundle, "cuda")


@pytest.mark.parametrize(
    ("built_for", "cuda_of_driver", "gpu", "message"),
    [
        (
            "13.0",
            12_040,
            86,
            r"driver 580 or newer, and this driver is 550.54, for CUDA 12.4.*<1.27",
        ),
        ("13.0", 13_000, 70, r"from SM 75, and this is Old \(SM 70\).*<1.27"),
        ("12.8", 11_080, 86, r"driver 525 or newer.*Update the driver.$"),
        ("12.8", 12_040, 70, None),
        ("12.8", 13_000, 86, None),
    ],
)
def test_cuda_names_the_driver_or_gpu_that_its_package_needs(
    bundle, cuda, with_driver, monkeypatch, built_for, cuda_of_driver, gpu, message
):
    monkeypatch.setattr(onnxruntime, "cuda_version", built_for, raising=False)
    with_driver.cuda, with_driver.release, with_driver.gpus = (
        cuda_of_driver,
        b"550.54",
        [("Old", gpu)],
    )
    with pytest.raises(GpuError, match=message) if message else nullcontext():
        opened(bundle, "cuda")
    assert bool(cuda.sessions) == (message is None)


def test_cuda_s_libraries_are_found_in_another_folder_of_the_path(tmp_path, monkeypatch):
    for name in ("cu13", "cudnn"):
        (tmp_path / "nvidia" / name / "lib").mkdir(parents=True)
    spec = SimpleNamespace(submodule_search_locations=[tmp_path / "nvidia"])
    monkeypatch.setattr(onnx_cuda, "find_spec", lambda _: spec)
    monkeypatch.setattr(onnxruntime, "__file__", str(tmp_path / "other/onnxruntime/__init__.py"))
    with mock.patch.object(onnxruntime, "preload_dlls") as preload:
        onnx_cuda._load_libraries()
    assert preload.call_args_list == [
        mock.call(True, False, directory=str(tmp_path / "nvidia/cu13/lib")),
        mock.call(False, True, directory=str(tmp_path / "nvidia/cudnn/lib")),
        mock.call(),
    ]


def test_cuda_names_an_overwritten_onnx_runtime(bundle, with_driver, monkeypatch):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(GpuError, match="pip uninstall -y onnxruntime onnxruntime-gpu"):
        opened(bundle, "cuda")


@pytest.mark.parametrize(
    ("device", "level", "ending"),
    [(None, logging.INFO, ""), (1, logging.WARNING, " GPU 1, which you asked for, is not used.")],
)
def test_the_api_warns_if_the_gpu_that_was_asked_for_goes_unused(no_driver, device, level, ending):
    with mock.patch.object(logging.getLogger("mlmc"), "log") as log:
        Extractor(device=device)
    log.assert_called_once_with(level, f"Back end: cpu, as there is no NVIDIA driver.{ending}")


@pytest.mark.skipif(has_driver(), reason="here the provider may well load")
def test_the_real_onnx_runtime_cannot_pass_off_the_cpu_as_cuda(bundle, with_driver, capfd):
    with pytest.raises(GpuError, match="ONNX Runtime"):
        opened(bundle, "cuda")
    assert capfd.readouterr() == ("", "")


def test_cuda_halves_a_batch_that_does_not_fit(bundle, cuda):
    backend = opened(bundle, "cuda").backend
    inputs, expected = tables(bundle, [(3, 4), (5, 2), (1, 1), (2, 2), (4, 4)])
    cuda.largest_batch = 2
    assert_same(backend.run(TABLE, inputs), expected)
    assert backend.counters == {"batches halved to fit the GPU's memory": 2}


@pytest.mark.parametrize("name", ["cuda", "tensorrt"])
def test_a_back_end_asked_for_by_name_never_falls_back(bundle, no_driver, name):
    with pytest.raises(GpuError, match=r"no NVIDIA driver.*--backend cpu"):
        opened(bundle, name)


def test_a_device_for_the_cpu_is_a_mistake(bundle):
    with pytest.raises(InputError, match="--device picks a GPU"):
        opened(bundle, "cpu", device=0)


def test_auto_with_a_device_takes_the_best_back_end_that_works_and_says_why(bundle, trt, cuda):
    model = opened(bundle, "auto", device=0)
    assert model.backend.name == "cuda"
    assert "Not using tensorrt: There are no TensorRT engines" in model.notices[0].text
    assert not trt.builds

    export_engines(bundle, Target.find(None), {})
    assert opened(bundle, "auto", device=0).backend.name == "tensorrt"

    trt.wrong_profiles, cuda.loads = {1}, False
    model = opened(bundle, "auto", device=0)
    assert model.backend.name == "cpu"
    for notice, words in zip(model.notices, ["wrong results", "did not load", "cpu"], strict=True):
        assert words in notice.text


def test_auto_with_no_driver_says_so_once(bundle, no_driver, rr_files):
    for flags in ([], ["--device", 0]):
        said = mlmc("evaluate", rr_files[1], "--model", bundle.folder, *flags).stderr
        assert said.count("Back end: cpu, as there is no NVIDIA driver.") == 1


@pytest.mark.skipif(has_driver(), reason="there is an NVIDIA driver")
def test_auto_with_no_driver_imports_nothing_for_a_gpu(bundle):
    script = (
        "import sys, pathlib\n"
        "from mlmc.runtime.backends.choice import RunOptions, open_model\n"
        "print(open_model(RunOptions(pathlib.Path(sys.argv[1]))).backend.name, *sys.modules)"
    )
    name, *modules = subprocess.check_output([sys.executable, "-c", script, bundle.folder]).split()
    assert name == b"cpu"
    heavy = {b"tensorrt", b"tensorrt_rtx", b"cuda.bindings", b"onnx", b"torch"}
    assert not {*heavy, b"mlmc.runtime.backends.gpu"}.intersection(modules)


def test_doctor_shows_each_back_end_s_state(bundle, trt, cuda):
    report = mlmc("doctor", "--model", bundle.folder).stdout
    gpu, driver = "0: Fake RTX (SM 86)", "driver 580.65.06, for CUDA 13.0"
    for line in (gpu, driver, "cuda      ready", "auto      uses cpu", "--benchmark"):
        assert line in report
    assert f"mlmc export --bundle {bundle.folder} --tensorrt" in report
    assert onnxruntime.__version__ in report


def test_doctor_finds_clashing_packages_and_names_missing_extras(bundle, no_driver, monkeypatch):
    monkeypatch.setattr(diagnosis, "_version", lambda name: "1" if "onnxruntime" in name else None)
    result = mlmc("doctor", "--model", bundle.folder)
    assert result.exit_code == 0
    for words in ("Both onnxruntime and", '".[tensorrt-rtx]"', "no NVIDIA driver", "uses cpu"):
        assert words in result.stdout


def test_doctor_fails_if_nothing_can_run(bundle, no_driver):
    (bundle.folder / "table.onnx").write_text("damaged")
    result = mlmc("doctor", "--model", bundle.folder, status=1)
    assert "table.onnx does not match its hash" in result.stdout

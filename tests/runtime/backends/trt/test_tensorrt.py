"""The TensorRT back end's own logic, on a test double."""

import gc
import inspect
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from itertools import groupby

import pytest

from mlmc.export.engines import Target, export_engines
from mlmc.model.bundle import ENCODER, TABLE
from mlmc.runtime.backends.nvidia import GpuError, has_driver
from mlmc.runtime.backends.trt.backend import TensorRTBackend
from mlmc.runtime.backends.trt.profiles import PROFILE_AXES, largest_inputs, sizes_of
from tests.runtime.backends.cases import assert_same, tables

PROFILES = {ENCODER: [(4, 16), (2, 64)], TABLE: [(4, 8, 8), (2, 32, 16), (1, 32, 32)]}
REAL_DRIVER = has_driver()


@pytest.fixture
def built(bundle, trt):
    export_engines(bundle, Target.find(None), PROFILES)
    return bundle


@pytest.fixture
def backend(built, trt, driver):
    opened = TensorRTBackend(built)
    for record in (trt.runs, driver.calls, driver.trace):
        record.clear()
    driver.calls["cuInit"] = 1
    return opened


@pytest.mark.parametrize(
    ("shapes", "profile", "batches"),
    [
        ([(1, 1)], 0, [1]),
        ([(8, 8)] * 9, 0, [4, 4, 1]),
        ([(9, 2), (3, 16), (32, 1)], 1, [2, 1]),
        ([(2, 17), (5, 5)], 2, [1, 1]),
    ],
)
def test_a_batch_takes_the_tightest_profile_in_pieces(
    backend, built, trt, shapes, profile, batches
):
    inputs, expected = tables(built, shapes)
    assert_same(backend.run(TABLE, inputs), expected)
    assert [(index, sizes["batch"]) for index, sizes in trt.runs] == [(profile, n) for n in batches]
    assert not backend.counters


def test_reviews_beyond_every_profile_run_on_the_cpu_and_are_counted(backend, built, trt):
    inputs, expected = tables(built, [(33, 2), (4, 4)])
    assert_same(backend.run(TABLE, inputs), expected)
    assert not trt.runs
    assert backend.counters == {"reviews beyond the largest TensorRT profile, run on the CPU": 2}


def test_order_of_calls(backend, built, driver):
    backend.run(TABLE, tables(built, [(2, 2)])[0])
    assert [name for name, _ in groupby(name for name, _ in driver.trace)] == [
        *("cuCtxSetCurrent", "set_optimization_profile_async", "cuStreamSynchronize"),
        *("set_input_shape", "get_tensor_shape", "cuMemAlloc", "cuMemAllocHost"),
        *("set_tensor_address", "update_device_memory_size_for_shapes", "cuMemAlloc"),
        *("set_device_memory", "cuMemcpyHtoDAsync", "execute_async_v3", "cuMemcpyDtoHAsync"),
        "cuStreamSynchronize",
    ]


def test_buffers_grow_then_stay_and_outputs_are_not_views_of_them(backend, built, driver):
    cases = [
        tables(built, [shape], seed) for seed, shape in enumerate([(32, 32), (3, 3), (32, 32)])
    ]
    outputs = [backend.run(TABLE, cases[0][0])]
    grown = driver.calls["cuMemAlloc"], driver.calls["cuMemAllocHost"]
    outputs += [backend.run(TABLE, inputs) for inputs, _ in cases[1:]]
    assert min(grown) > 0
    assert (driver.calls["cuMemAlloc"], driver.calls["cuMemAllocHost"]) == grown
    assert (len(driver.device), len(driver.pinned)) == (2, 1)
    for actual, (_, expected) in zip(outputs, cases, strict=True):
        assert_same(actual, expected)


def test_memory_is_freed_with_the_back_end(built, driver):
    TensorRTBackend(built)
    gc.collect()
    assert driver.calls["cuMemAlloc"]
    assert not (driver.device or driver.pinned or driver.streams)


def test_running_out_of_memory_halves_the_batch_down_to_the_cpu(bundle, trt, driver):
    export_engines(bundle, Target.find(None), {TABLE: [(8, 32, 32)]})
    backend = TensorRTBackend(bundle)
    inputs, expected = tables(bundle, [(32, 32)] * 7)
    one_review = 45 * sum(array[0].nbytes for array in inputs.values())

    driver.capacity = 2 * one_review
    trt.runs.clear()
    assert_same(backend.run(TABLE, inputs), expected)
    assert [sizes["batch"] for _, sizes in trt.runs] == [2, 2, 2, 1]
    assert backend.counters == {"batches halved to fit the GPU's memory": 3}

    driver.capacity = one_review // 2
    assert_same(backend.run(TABLE, inputs), expected)
    assert backend.counters["reviews too large for the GPU's memory, run on the CPU"] == 7


def test_tensorrt_s_own_lack_of_memory_is_recognised(backend, built, trt):
    trt.failing["execute_async_v3"] = "Error Code 2: OutOfMemory (Requested size was 9 bytes.)"
    inputs, expected = tables(built, [(2, 2)] * 2)
    assert_same(backend.run(TABLE, inputs), expected)
    assert backend.counters["batches halved to fit the GPU's memory"] == 1


@pytest.mark.parametrize(
    "method",
    [
        *("set_optimization_profile_async", "set_input_shape", "get_tensor_shape"),
        *("set_tensor_address", "execute_async_v3"),
    ],
)
def test_a_failed_call_gives_tensorrt_s_reason_and_spoils_nothing(backend, built, trt, method):
    inputs, expected = tables(built, [(2, 3)])
    trt.failing[method] = "the reason"
    with pytest.raises(GpuError, match=r"table\.engine \(the reason\)"):
        backend.run(TABLE, inputs)
    trt.failing.clear()
    assert_same(backend.run(TABLE, inputs), expected)


def test_memory_follows_the_profile_if_tensorrt_cannot_tell(backend, built, trt):
    trt.failing["update_device_memory_size_for_shapes"] = "unknown"
    inputs, expected = tables(built, [(30, 30)])
    assert_same(backend.run(TABLE, inputs), expected)


@pytest.mark.parametrize("method", ["deserialize_cuda_engine", "create_execution_context"])
def test_an_engine_that_does_not_load_is_refused(built, trt, method):
    trt.failing[method] = "the reason"
    with pytest.raises(GpuError, match=r"the reason.*Delete .*engines\.json"):
        TensorRTBackend(built)


@pytest.mark.parametrize(
    "function", ["cuInit", "cuStreamCreate", "cuMemAllocHost", "cuMemcpyDtoHAsync"]
)
def test_a_failed_driver_call_is_named(built, driver, function):
    from cuda.bindings.driver import CUresult

    driver.failing[function] = CUresult.CUDA_ERROR_ILLEGAL_ADDRESS
    with pytest.raises(GpuError, match=f"{function} failed with CUDA_ERROR_ILLEGAL_ADDRESS"):
        TensorRTBackend(built)


@pytest.mark.parametrize("profile", [0, 1, 2])
def test_wrong_results_on_any_profile_are_refused(built, trt, profile):
    trt.wrong_profiles = {profile}
    with pytest.raises(GpuError, match=r"wrong results.*differs from torch's"):
        TensorRTBackend(built)


def test_each_profile_is_checked_at_its_largest_shape(built, trt):
    TensorRTBackend(built)
    checked = {(index, *sorted(sizes.items())) for index, sizes in trt.runs}
    for graph, profiles in PROFILES.items():
        for index, profile in enumerate(profiles):
            assert (index, *sorted(zip(PROFILE_AXES[graph], profile, strict=True))) in checked
    trt.wrong_profiles, trt.wrong_from = {2}, 30
    with pytest.raises(GpuError, match=r"wrong results.*cell_cues \[1, 32, 32"):
        TensorRTBackend(built)


def test_the_largest_probe_is_no_larger_than_a_review_can_be(bundle):
    inputs = largest_inputs(TABLE, (4, 2048, 1024), tables(bundle, [(2, 3)])[0])
    assert sizes_of(TABLE, inputs) == (1, 256, 512)
    assert (inputs["review_lengths"], inputs["rebuttal_lengths"]) == ([256], [512])


def test_a_gpu_too_small_for_a_full_batch_is_checked_with_a_smaller_one(bundle, trt, driver):
    export_engines(bundle, Target.find(None), {ENCODER: [(4, 64)], TABLE: [(8, 32, 32)]})
    driver.capacity = 2 * 45 * sum(array.nbytes for array in tables(bundle, [(32, 32)])[0].values())
    TensorRTBackend(bundle)
    assert trt.runs[-1][1] == {"batch": 2, "rows": 32, "columns": 32}


def test_a_full_batch_is_what_the_profile_takes(backend):
    assert [backend.most_tables(shape) for shape in [(8, 8), (32, 16), (64, 8)]] == [4, 2, 1]


def test_rtx_compiles_once_for_all_shapes_and_keeps_its_kernels(bundle, rtx, tmp_path):
    export_engines(bundle, Target.find(None), PROFILES)
    inputs, expected = tables(bundle, [(7, 3)])
    assert_same(TensorRTBackend(bundle).run(TABLE, inputs), expected)
    TensorRTBackend(bundle)
    assert len(rtx.compiled) == 2

    min((tmp_path / "cache" / "kernels").iterdir()).write_text("damaged")
    TensorRTBackend(bundle)
    TensorRTBackend(bundle)
    assert len(rtx.compiled) == 3

    for method in ("set_runtime_cache", "create_runtime_config"):
        rtx.failing[method] = f"{method} failed"
        with pytest.raises(GpuError, match=f"{method} failed"):
            TensorRTBackend(bundle)


def test_a_driver_too_old_for_the_packages_is_named(built, with_driver, monkeypatch):
    versions = {"tensorrt-cu13": "10.16", "cuda-bindings": "13.0"}

    def version(package):
        if package not in versions:
            raise metadata.PackageNotFoundError
        return versions[package]

    monkeypatch.setattr(metadata, "version", version)
    with_driver.cuda = 12_040
    with pytest.raises(GpuError, match=r"tensorrt-cu13 10.16 .* driver 580.*install tensorrt-cu12"):
        TensorRTBackend(built)
    versions = {"tensorrt-cu12": "10.16", "cuda-bindings": "13.0"}
    with pytest.raises(GpuError, match=r"cuda-bindings 13.0 .*cuda-bindings<13"):
        TensorRTBackend(built)
    versions["cuda-bindings"] = "12.9"
    TensorRTBackend(built)


def test_the_cpu_never_answers_a_probe(built, driver):
    driver.capacity = 0
    with pytest.raises(GpuError, match="out of memory"):
        TensorRTBackend(built)


def test_the_host_makes_a_batch_while_the_gpu_runs_one(backend, built, driver, monkeypatch):
    cases = [tables(built, [shape]) for shape in [(2, 3), (20, 4), (5, 5)]]
    running, made, synchronise = threading.Event(), threading.Event(), driver.cuStreamSynchronize

    def slow(stream):
        running.set()
        assert made.wait(30)
        return synchronise(stream)

    def batches():
        yield cases[0][0]
        assert running.wait(30)
        made.set()
        yield from (inputs for inputs, _ in cases[1:])

    monkeypatch.setattr(driver, "cuStreamSynchronize", slow)
    for actual, (_, expected) in zip(backend.run_all(TABLE, batches()), cases, strict=True):
        assert_same(actual, expected)


def test_threads_can_share_the_back_end(backend, built):
    cases = [tables(built, [shape]) for shape in [(2, 3), (20, 4), (5, 25)]] * 4
    with ThreadPoolExecutor(4) as pool:
        outputs = pool.map(lambda case: backend.run(TABLE, case[0]), cases)
    for actual, (_, expected) in zip(outputs, cases, strict=True):
        assert_same(actual, expected)


def test_device_picks_the_gpu(bundle, trt, driver):
    export_engines(bundle, Target.find(1), PROFILES)
    TensorRTBackend(bundle, device=1)
    assert driver.context_gpu() == 1
    with pytest.raises(GpuError, match="no GPU 2: the driver shows 2"):
        TensorRTBackend(bundle, device=2)


def test_the_double_s_methods_have_the_real_signatures(trt):
    from tests.runtime.backends import fake_tensorrt

    checked = 0
    for class_name, fake in inspect.getmembers(fake_tensorrt, inspect.isclass):
        real = getattr(fake_tensorrt.real, class_name, None)
        for name, method in inspect.getmembers(fake, inspect.isfunction) if real else []:
            if not name.startswith("_"):
                arguments = r"[^,]*, ".join(f"{a}: " for a in inspect.signature(method).parameters)
                optional = r"[^,]*(, \w+: [^,]* = [^,]*)*"
                assert re.search(
                    rf"{name}\({arguments}{optional}\) ->", getattr(real, name).__doc__
                )
                checked += 1
    assert checked > 20
    assert hasattr(fake_tensorrt.real.IRuntimeConfig, fake_tensorrt.IRuntimeConfig.__slots__[-1])


@pytest.mark.skipif(REAL_DRIVER, reason="a real driver would act on the double's addresses")
def test_the_real_driver_bindings_accept_every_call(built, driver, monkeypatch):
    from cuda.bindings import driver as real

    TensorRTBackend(built)
    gc.collect()
    calls = dict(driver.trace)
    monkeypatch.undo()
    for name in driver.functions():
        # They convert the arguments, and only then look for the driver. A bad one is a TypeError.
        with pytest.raises(RuntimeError):
            getattr(real, name)(*calls[name])

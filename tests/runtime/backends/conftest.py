import ctypes
import gc
import shutil
from types import SimpleNamespace

import onnxruntime
import pytest

from mlmc.model.bundle import Bundle
from mlmc.runtime.backends import nvidia
from tests.runtime.backends.fake_library import FakeLibrary


@pytest.fixture
def bundle(bundle_of, tmp_path, monkeypatch):
    """A copy of the tiny bundle, and an empty cache."""
    folder = shutil.copytree(bundle_of("default"), tmp_path / "bundle")
    monkeypatch.setenv("MLMC_CACHE", str(tmp_path / "cache"))
    return Bundle.open(folder)


@pytest.fixture
def no_driver(monkeypatch):
    monkeypatch.setattr(nvidia, "ctypes", SimpleNamespace(CDLL=lambda _: ctypes.CDLL("no-driver")))


@pytest.fixture
def with_driver(monkeypatch):
    library = FakeLibrary()
    monkeypatch.setattr(nvidia, "ctypes", SimpleNamespace(CDLL=lambda _: library))
    return library


@pytest.fixture
def driver(monkeypatch, with_driver):
    pytest.importorskip("cuda.bindings", reason="needs the tensorrt-rtx extra")
    from tests.runtime.backends.fake_driver import FakeDriver

    fake = FakeDriver()
    fake.install(monkeypatch)
    # Back ends must free their memory while this driver is in place. Freezing the objects that
    # are already there makes the collection quick.
    gc.freeze()
    yield fake
    gc.collect()
    gc.unfreeze()


@pytest.fixture
def trt(driver, monkeypatch):
    pytest.importorskip("tensorrt_rtx", reason="needs the tensorrt-rtx extra")
    from tests.runtime.backends.fake_tensorrt import FakeTensorRT

    fake = FakeTensorRT(driver)
    fake.install(monkeypatch)
    return fake


@pytest.fixture
def rtx(trt, driver, monkeypatch):
    fake = type(trt)(driver, "tensorrt_rtx")
    fake.install(monkeypatch)
    return fake


@pytest.fixture
def cuda(monkeypatch, with_driver):
    """A CUDA provider that computes on the CPU, and misbehaves as its attributes say."""
    state = SimpleNamespace(loads=True, largest_batch=99, error=None, gain=1, sessions=[])
    real = onnxruntime.InferenceSession

    class Session(real):
        def __init__(self, path, options, providers, **settings):
            super().__init__(path, options, ["CPUExecutionProvider"], **settings)
            self.asked = providers[0] if isinstance(providers[0], tuple) else None
            state.sessions.append(self)

        def get_providers(self):
            on_gpu = [self.asked[0]] if self.asked and state.loads else []
            return on_gpu + super().get_providers()

        def run(self, names, inputs):
            if not self.asked:
                return super().run(names, inputs)
            if len(next(iter(inputs.values()))) > state.largest_batch:
                raise RuntimeError("Failed to allocate memory for requested buffer of size 1024")
            if state.error:
                raise RuntimeError(state.error)
            return [output * state.gain for output in super().run(names, inputs)]

    monkeypatch.setattr(onnxruntime, "InferenceSession", Session)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(
        onnxruntime,
        "preload_dlls",
        lambda *_, **__: state.loads or print("Failed to load libcublas.so"),
    )
    return state

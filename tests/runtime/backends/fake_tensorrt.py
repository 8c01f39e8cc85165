"""TensorRT's builder and runtime, computing with ONNX Runtime under TensorRT's documented rules.

A broken rule that TensorRT reports is logged and returns a failure; one that is undefined
behaviour is an assertion. Methods and their arguments are named as in the real bindings.
"""

import json
import sys
from importlib.machinery import ModuleSpec
from math import prod
from types import ModuleType, SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import tensorrt_rtx as real

_KEPT = [
    *("ILogger", "BuilderFlag", "PreviewFeature", "ComputeCapability", "TensorIOMode", "nptype"),
    *("NetworkDefinitionCreationFlag", "ExecutionContextAllocationStrategy"),
    "DynamicShapesKernelSpecializationStrategy",
]
ACTIVATION_BYTES = 40  # for each byte of input


class FakeTensorRT(ModuleType):
    def __init__(self, driver, name="tensorrt"):
        super().__init__(name)
        self.__spec__, self.__version__ = ModuleSpec(name, None), "10.16.0"
        vars(self).update({name: getattr(real, name) for name in _KEPT})
        self.driver = driver
        self.failing = {}  # a method's name, and what it logs as it fails
        self.wrong_profiles = set()  # whose results are slightly off
        self.wrong_from = 0  # the size of an axis at which those profiles begin to be off
        self.builds, self.runs = [], []
        self.compiled = []  # the kernels that TensorRT-RTX found in no cache

    def install(self, monkeypatch):
        for name in ("tensorrt", "tensorrt_rtx"):
            monkeypatch.setitem(sys.modules, name, self if name == self.__name__ else None)

    def refuses(self, method, broken=""):
        if reason := self.failing.get(method, broken):
            self.logger.log(real.ILogger.Severity.ERROR, reason)
        return bool(reason)

    def Builder(self, logger):
        self.logger = logger
        return Builder(self)

    def Runtime(self, logger):
        self.logger = logger
        return Runtime(self)

    def OnnxParser(self, network, logger):
        return OnnxParser(network)


class OnnxParser:
    def __init__(self, network):
        self._network = network

    def parse(self, model):
        self._network.model = model
        return True


class Builder:
    def __init__(self, trt):
        self._trt = trt

    def create_network(self, flags):
        assert flags == 1 << int(real.NetworkDefinitionCreationFlag.STRONGLY_TYPED)
        return SimpleNamespace()

    def create_builder_config(self):
        return IBuilderConfig(self._trt)

    def create_optimization_profile(self):
        return IOptimizationProfile()

    def build_serialized_network(self, network, config):
        self._trt.builds.append(config)
        if self._trt.refuses("build_serialized_network"):
            return None
        if config._timings:
            config._timings._content += b"timed;"
        return json.dumps(config._profiles).encode() + b"\n" + network.model


class IOptimizationProfile:
    def __init__(self):
        self._ranges = {}

    def set_shape(self, input, min, opt, max):
        assert all(a <= b <= c for a, b, c in zip(min, opt, max, strict=True))
        self._ranges[input] = min, max


class ITimingCache:
    def __init__(self, content):
        self._content = content

    def serialize(self):
        return self._content


class IBuilderConfig:
    def __init__(self, trt):
        self._trt, self._profiles, self._timings = trt, [], None
        self._flags, self._capability = {real.BuilderFlag.TF32}, None

    def clear_flag(self, flag):
        self._flags.discard(flag)

    def set_preview_feature(self, feature, enable):
        assert isinstance(feature, real.PreviewFeature)

    def set_compute_capability(self, compute_capability, index):
        self._capability = compute_capability
        return index < self.num_compute_capabilities

    def add_optimization_profile(self, profile):
        if self._trt.refuses("add_optimization_profile"):
            return -1
        self._profiles.append(profile._ranges)
        return len(self._profiles) - 1

    def create_timing_cache(self, serialized_timing_cache):
        self._trt.driver.context_gpu()
        is_valid = not serialized_timing_cache.replace(b"timed;", b"")
        return ITimingCache(serialized_timing_cache) if is_valid else None

    def set_timing_cache(self, cache, ignore_mismatch):
        self._timings = cache
        return not ignore_mismatch


class Runtime:
    def __init__(self, trt):
        self._trt = trt

    def deserialize_cuda_engine(self, serialized_engine):
        if self._trt.refuses("deserialize_cuda_engine"):
            return None
        profiles, _, model = serialized_engine.partition(b"\n")
        return ICudaEngine(self._trt, json.loads(profiles), model)


class ICudaEngine:
    def __init__(self, trt, profiles, model):
        self._trt, self._profiles, self._gpu = trt, profiles, trt.driver.context_gpu()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        graph = onnx.load_from_string(model).graph
        self._tensors = {each.name: each.type.tensor_type for each in (*graph.output, *graph.input)}
        self._inputs = [each.name for each in graph.input]
        self.num_io_tensors = len(self._tensors)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]

    def get_tensor_mode(self, name):
        return real.TensorIOMode.INPUT if name in self._inputs else real.TensorIOMode.OUTPUT

    def get_tensor_dtype(self, name):
        types = {onnx.TensorProto.FLOAT: real.float32, onnx.TensorProto.INT32: real.int32}
        return types[self._tensors[name].elem_type]

    def get_device_memory_size_for_profile_v2(self, profile_index):
        largest = [high for _, high in self._profiles[profile_index].values()]
        return 4 * ACTIVATION_BYTES * sum(map(prod, largest))

    def create_runtime_config(self):
        assert self._trt.__name__ == "tensorrt_rtx"
        return None if self._trt.refuses("create_runtime_config") else IRuntimeConfig(self._trt)

    def create_execution_context(self, strategy):
        """The real method has a second form, which takes a runtime configuration."""
        config = strategy
        if not isinstance(config, IRuntimeConfig):
            config = IRuntimeConfig(self._trt)
            config.set_execution_context_allocation_strategy(strategy)
        assert config._allocation == real.ExecutionContextAllocationStrategy.USER_MANAGED
        if self._trt.refuses("create_execution_context"):
            return None
        config._compile(f"any shape of {self._inputs[0]}")
        return IExecutionContext(self, config)


class IRuntimeCache:
    def __init__(self, trt):
        self._trt, self._kernels = trt, set()

    def serialize(self):
        return json.dumps([self._trt.driver.context_gpu(), sorted(self._kernels)]).encode()

    def deserialize(self, blob):
        try:
            gpu, kernels = json.loads(blob)
        except ValueError:
            gpu, kernels = None, []
        if self._trt.refuses(
            "deserialize", "" if gpu == self._trt.driver.context_gpu() else "stale"
        ):
            return False
        self._kernels.update(kernels)
        return True


class IRuntimeConfig:
    __slots__ = ("_allocation", "_cache", "_trt", "dynamic_shapes_kernel_specialization_strategy")

    def __init__(self, trt):
        self._trt, self._cache = trt, IRuntimeCache(trt)
        self._allocation = real.ExecutionContextAllocationStrategy.STATIC
        strategies = real.DynamicShapesKernelSpecializationStrategy
        self.dynamic_shapes_kernel_specialization_strategy = strategies.LAZY

    def set_execution_context_allocation_strategy(self, strategy):
        self._allocation = strategy

    def create_runtime_cache(self):
        return IRuntimeCache(self._trt)

    def set_runtime_cache(self, cache):
        self._cache = cache
        return not self._trt.refuses("set_runtime_cache")

    def _compile(self, kernel):
        if self._trt.__name__ == "tensorrt_rtx" and kernel not in self._cache._kernels:
            self._cache._kernels.add(kernel)
            self._trt.compiled.append(kernel)

    def _specialise(self, sizes):
        never = real.DynamicShapesKernelSpecializationStrategy.NONE
        if self.dynamic_shapes_kernel_specialization_strategy != never:
            self._compile(str(sizes))


class IExecutionContext:
    def __init__(self, engine, config):
        self._engine, self._trt, self._driver = engine, engine._trt, engine._trt.driver
        self._config = config
        self._profile, self._shapes, self._addresses = 0, {}, {}
        self._memory, self._busy = (0, 0), False

    def _refuses(self, method, broken=""):
        assert not self._busy, f"{method} before the stream was synchronised"
        assert self._driver.context_gpu() == self._engine._gpu
        self._driver.trace.append((method, ()))
        return self._trt.refuses(method, broken)

    def _sizes(self):
        """Of the named axes; None until all inputs have shapes that agree on them."""
        sizes = {}
        for name in self._engine._inputs:
            if name not in self._shapes:
                return None
            axes = self._engine._tensors[name].shape.dim
            for axis, size in zip(axes, self._shapes[name], strict=True):
                if axis.dim_param and sizes.setdefault(axis.dim_param, size) != size:
                    return None
        return sizes

    def _shape(self, name):
        sizes, axes = self._sizes() or {}, self._engine._tensors[name].shape.dim
        return tuple(sizes.get(a.dim_param, -1) if a.dim_param else a.dim_value for a in axes)

    def _activations(self):
        return 4 * ACTIVATION_BYTES * sum(map(prod, self._shapes.values()))

    def set_optimization_profile_async(self, profile_index, stream_handle):
        broken = "" if profile_index < len(self._engine._profiles) else "no such profile"
        if self._refuses("set_optimization_profile_async", broken):
            return False
        self._driver.enqueue(stream_handle, lambda: None)
        self._profile, self._shapes, self._addresses = profile_index, {}, {}
        return True

    def set_input_shape(self, name, shape):
        low, high = self._engine._profiles[self._profile][name]
        fits = all(a <= b <= c for a, b, c in zip(low, shape, high, strict=True))
        if self._refuses("set_input_shape", "" if fits else "outside the profile"):
            return False
        self._shapes[name] = tuple(shape)
        return True

    def get_tensor_shape(self, name):
        return real.Dims([-1] if self._refuses("get_tensor_shape") else self._shape(name))

    def set_tensor_address(self, name, memory):
        if self._refuses("set_tensor_address", "misaligned address" if memory % 256 else ""):
            return False
        self._addresses[name] = memory
        return True

    def update_device_memory_size_for_shapes(self):
        broken = "" if self._sizes() else "not all shapes are specified"
        failed = self._refuses("update_device_memory_size_for_shapes", broken)
        return 0 if failed else self._activations()

    def set_device_memory(self, memory, size):
        assert memory % 256 == 0
        self._refuses("set_device_memory")
        self._memory = memory, size

    def execute_async_v3(self, stream_handle):
        is_ready = self._sizes() and self._addresses.keys() == self._engine._tensors.keys()
        if self._refuses("execute_async_v3", "" if is_ready else "tensors are not specified"):
            return False
        assert self._memory[1] >= self._activations()
        regions = [self._driver.view(self._driver.device, *self._memory)]
        tensors = {}
        for name, address in self._addresses.items():
            dtype, shape = real.nptype(self._engine.get_tensor_dtype(name)), self._shape(name)
            regions.append(self._driver.view(self._driver.device, address, 4 * prod(shape)))
            assert not any(np.shares_memory(regions[-1], other) for other in regions[:-1])
            tensors[name] = regions[-1].view(dtype).reshape(shape)
        self._trt.runs.append((self._profile, self._sizes()))
        self._config._specialise(self._sizes())
        self._busy = True
        self._driver.enqueue(stream_handle, lambda: self._compute(tensors))
        return True

    def _compute(self, tensors):
        inputs = {name: tensors.pop(name) for name in self._engine._inputs}
        outputs = self._engine._session.run(list(tensors), inputs)
        is_wrong = self._profile in self._trt.wrong_profiles
        is_wrong &= max(self._sizes().values()) >= self._trt.wrong_from
        for target, output in zip(tensors.values(), outputs, strict=True):
            target[...] = output * (1.1 if is_wrong else 1)
        self._busy = False

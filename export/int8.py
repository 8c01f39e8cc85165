"""8-bit matrix products in a transformer encoder, for ONNX Runtime on the CPU.

Each token is scaled by its own largest value. The usual dynamic quantisation takes one scale from
the whole batch, which would make a review's findings depend on its neighbours.

After a LayerNorm, a few channels are tens of times the rest, and would take all of a token's
levels. Fixed factors move part of their size into the weights (SmoothQuant, Xiao et al., 2023).
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from mlmc.export.editing import add_constant, nodes_behind, replace_nodes, weights_of
from mlmc.export.gelu import gelu_outputs
from mlmc.model.bundle import MEAN_VECTORS
from mlmc.model.inputs import Arrays

_RUNTIME_DOMAIN = "com.microsoft"
_GELU_MINIMUM = -0.17
# The level that stands for 0. A GELU's output needs few levels below it.
_ZERO, _GELU_ZERO = 128, 12
# How much of a large channel goes into the weights. Of 0.5 to 1, the best for BERT-base on RR dev.
_MOVED = 0.7


def to_int8(model: onnx.ModelProto, samples: Sequence[Arrays]) -> None:
    """Convert `model` in place. `samples` are inputs that reveal which channels are large."""
    graph, weights = model.graph, weights_of(model.graph)
    # The mean vectors depend on the transformer alone, so this leaves out the trained layers.
    linear = {
        node.output[0]: (node.input[0], weights[node.input[1]])
        for node in nodes_behind(graph.node, [MEAN_VECTORS])
        if node.op_type == "MatMul" and np.ndim(weights.get(node.input[1], 0)) == 2
    }
    normalised = {node.output[0] for node in graph.node if node.op_type == "LayerNormalization"}
    weights_after = defaultdict(list)  # by LayerNorm output, the weights that multiply it
    for tokens, weight in linear.values():
        if tokens in normalised:
            weights_after[tokens].append(weight)
    sizes = _channel_sizes(model, list(weights_after), samples)
    smoothing = {name: _smoothing(sizes[name], each) for name, each in weights_after.items()}
    writer = _Writer(graph, smoothing)
    for node in graph.node:
        if node.output[0] in linear:
            writer.product(*linear[node.output[0]], node.output[0])
        else:
            writer.nodes.append(node)
    replace_nodes(graph, writer.nodes)
    model.opset_import.append(helper.make_opsetid(_RUNTIME_DOMAIN, 1))


def _channel_sizes(model: onnx.ModelProto, names: list[str], samples: Sequence[Arrays]) -> Arrays:
    """The largest magnitude in each channel of these values."""
    if not names:
        return {}
    outputs = model.graph.output
    count = len(outputs)
    outputs.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
    del outputs[count:]
    sizes: Arrays = {}
    for inputs in samples:
        for name, value in zip(names, session.run(names, inputs), strict=True):
            largest = np.abs(value).reshape(-1, value.shape[-1]).max(axis=0)
            sizes[name] = np.maximum(largest, sizes.get(name, 0))
    return sizes


def _smoothing(sizes: np.ndarray, weights: Sequence[np.ndarray]) -> np.ndarray:
    """A factor for each channel, which divides the input and multiplies that row of each weight."""
    rows = np.max([np.abs(weight).max(axis=1) for weight in weights], axis=0)
    # Only channels above the median are scaled, since a channel that is small in the samples may be
    # larger in other text.
    channel, row = (np.maximum(each / max(np.median(each), 1e-12), 1) for each in (sizes, rows))
    return (channel**_MOVED / row ** (1 - _MOVED)).astype(np.float32)


def quantised_weight(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `weight` [K, N] as 8-bit levels, and a scale for each column.

    Without VNNI, x86 adds the products of rows 2k and 2k + 1 in 16 bits, and saturates silently.
    An input is at most 255, so that cannot happen while two such levels add up to 128 or less.
    """
    pairs = weight[0:-1:2] + weight[1::2]
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0, initial=0))
    scale = (np.maximum(largest, 1e-12) / 127).astype(np.float32)
    return np.rint(weight / scale).astype(np.int8), scale


class _Writer:
    def __init__(self, graph: onnx.GraphProto, smoothing: Arrays) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._graph, self._smoothing, self._count = graph, smoothing, 0
        self._after_gelu = gelu_outputs(graph)
        self._quantised: dict[str, tuple[str, str, str]] = {}

    def product(self, tokens: str, weight: np.ndarray, output: str) -> None:
        if tokens in self._smoothing:
            weight = weight * self._smoothing[tokens][:, None]
        # Query, key and value share one input.
        if tokens not in self._quantised:
            self._quantised[tokens] = self._quantise(tokens, len(weight))
        levels, token_scales, zero = self._quantised[tokens]
        weight_levels, column_scales = map(self._constant, quantised_weight(weight))
        inputs = [levels, weight_levels, self._constant(np.float32(1)), column_scales, zero]
        product = self._node("MatMulIntegerToFloat", inputs, domain=_RUNTIME_DOMAIN)
        self.nodes.append(helper.make_node("Mul", [product, token_scales], [output]))

    def _quantise(self, tokens: str, width: int) -> tuple[str, str, str]:
        """Return the names of the 8-bit levels, each token's scale [..., 1], and the level of 0."""
        node, constant = self._node, self._constant
        if tokens in self._smoothing:
            tokens = node("Mul", [tokens, constant(1 / self._smoothing[tokens])])
        last_axis = constant(np.array([-1]))
        zero = _GELU_ZERO if tokens in self._after_gelu else _ZERO
        highest = node("ReduceMax", [tokens, last_axis])
        above = node("Div", [highest, constant(np.float32(255 - zero))])
        if tokens in self._after_gelu:
            scales = node("Max", [above, constant(np.float32(_GELU_MINIMUM / -zero))])
        else:
            lowest = node("ReduceMin", [tokens, last_axis])
            below = node("Div", [lowest, constant(np.float32(-zero))])
            scales = node("Max", [above, below, constant(np.float32(1e-12))])
        # QuantizeLinear takes a scale for each index of one axis, so the tokens go into one list.
        rows = node("Reshape", [tokens, constant(np.array([-1, width]))])
        row_scales = node("Reshape", [scales, last_axis])
        zero_level = constant(np.uint8(zero))
        zeros = node("Expand", [zero_level, node("Shape", [row_scales])])
        levels = node("QuantizeLinear", [rows, row_scales, zeros], axis=0)
        return node("Reshape", [levels, node("Shape", [tokens])]), scales, zero_level

    def _node(self, operator: str, inputs: Sequence[str], **attributes: Any) -> str:
        self.nodes.append(helper.make_node(operator, inputs, [self._name()], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, value: np.ndarray | np.generic) -> str:
        return add_constant(self._graph, self._name(), value)

    def _name(self) -> str:
        self._count += 1
        return f"int8.{self._count}"

"""Traces torch modules into ONNX graphs whose batch and sequence axes are dynamic."""

import json
import logging
import struct
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from safetensors.numpy import load_file
from torch import Tensor, nn

from mlmc.export.gelu import make_gelus_fusable
from mlmc.export.sweep import with_sweeps
from mlmc.model.inputs import Arrays

# From opset 19, `Pad` and `ReduceMax` have no CUDA kernel in the older ONNX Runtimes that we allow.
OPSET = 18
Axes = Mapping[str, Sequence[str]]  # the names of each input's and output's leading axes


class _ByPosition(nn.Module):
    def __init__(self, module: nn.Module, names: Sequence[str]) -> None:
        super().__init__()
        self.module, self.names = module, names

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        return self.module(**dict(zip(self.names, inputs, strict=True)))


def trace(
    module: nn.Module, example: Arrays, outputs: Sequence[str], axes: Axes
) -> onnx.ModelProto:
    """Export `module` to ONNX by running it on `example`.

    The example's sizes must all differ and exceed 1. Otherwise the exporter takes two axes to be
    equal, or one to be constant.
    """
    dynamic = [dict.fromkeys(range(len(axes[name])), torch.export.Dim.DYNAMIC) for name in example]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _ByPosition(module, list(example)).eval(),
            ([torch.tensor(array) for array in example.values()],),
            input_names=list(example),
            output_names=list(outputs),
            dynamic_shapes=(dynamic,),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = with_sweeps(program.model_proto, OPSET)
    make_gelus_fusable(model.graph)
    _tidy(model, axes)
    return model


def _tidy(model: onnx.ModelProto, axes: Axes) -> None:
    """Name the dynamic axes, and drop the exporter's notes, which hold paths of this machine."""
    del model.graph.value_info[:]
    for value in (*model.graph.input, *model.graph.output):
        for dimension, name in zip(
            value.type.tensor_type.shape.dim, axes[value.name], strict=False
        ):
            dimension.dim_param = name
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
        part.ClearField("doc_string")


def share_tensors(model: onnx.ModelProto, file: Path) -> None:
    """Make the graph refer to the 8-bit tables in `file`, so that they are not stored twice."""
    with file.open("rb") as stream:
        (header_size,) = struct.unpack("<Q", stream.read(8))
        header = json.loads(stream.read(header_size))
    for name, array in load_file(file).items():
        start, end = header[name]["data_offsets"]
        for tensor in model.graph.initializer:
            is_table = tensor.data_type == onnx.TensorProto.INT8 and tensor.raw_data
            if is_table and np.array_equal(numpy_helper.to_array(tensor), array):
                onnx.external_data_helper.set_external_data(
                    tensor, file.name, 8 + header_size + start, end - start
                )
                tensor.ClearField("raw_data")

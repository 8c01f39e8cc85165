"""Turns the product over each three-token phrase into three lookups.

A phrase's features are a sum of one term for each of its tokens, so each term can be a row of a
table. As in lookups.py, a runtime computes those tables once, when it loads the graph.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto
from onnx.helper import make_node

from mlmc.export.editing import add_constant, replace_nodes, weights_of

_MOST_TABLE_BYTES = 64 << 20  # each worker holds its own


@dataclass(frozen=True, slots=True)
class _Phrases:
    """The nodes from the lookup of narrowed vectors to the product, in their order."""

    lookup: onnx.NodeProto
    bias: onnx.NodeProto
    mask: onnx.NodeProto
    pad: onnx.NodeProto
    join: onnx.NodeProto
    product: onnx.NodeProto


def look_up_phrases(graph: onnx.GraphProto) -> None:
    """Follows `project_before_lookup`. A graph of another form is left as it is."""
    if (found := _find(graph)) is None:
        return
    (table, ids), result = found.lookup.input, found.product.output[0]
    weight = weights_of(graph)[found.product.input[1]]
    tokens = max(t.dims[0] for t in graph.initializer if t.data_type == TensorProto.INT8)
    if tokens * len(found.join.input) * weight[0].nbytes > _MOST_TABLE_BYTES:
        return

    def name(part: str) -> str:
        return f"{result}.{part}"

    def constant(part: str, value: np.ndarray | np.generic) -> str:
        return add_constant(graph, name(part), value)

    # Tokens count from 1, and go through the masking and padding in place of their vectors. So 0
    # stands for no token, and the tables open with a row of zeros.
    last_axis = constant("axis", np.array([2]))
    numbering = [
        make_node("Cast", [ids], [name("ids")], to=TensorProto.FLOAT),
        make_node("Unsqueeze", [name("ids"), last_axis], [name("column")]),
        make_node("Add", [name("column"), constant("one", np.float32(1))], found.bias.output),
    ]
    lookups = [
        make_node("Add", [table, found.bias.input[1]], [name("words")]),
        make_node("Pad", [name("words"), constant("row", np.array([1, 0, 0, 0]))], [name("all")]),
    ]
    terms = []
    for place, part in enumerate(np.split(weight, len(found.join.input))):
        rows, flat, index, term = (name(f"{n}{place}") for n in ("rows", "flat", "index", "term"))
        own_weight = constant(f"weight{place}", part)
        lookups += [
            make_node("Einsum", [name("all"), own_weight], [rows], equation="vd,dw->vw"),
            make_node("Squeeze", [found.join.input[place], last_axis], [flat]),
            make_node("Cast", [flat], [index], to=TensorProto.INT32),
            make_node("Gather", [rows, index], [term]),
        ]
        terms.append(term)
    before, own, after = terms
    lookups += [
        make_node("Add", [before, own], [name("two")]),
        make_node("Add", [name("two"), after], [result]),
    ]
    instead = {found.bias.output[0]: numbering, result: lookups}
    replace_nodes(graph, [new for n in graph.node for new in instead.get(n.output[0], [n])])


def _find(graph: onnx.GraphProto) -> _Phrases | None:
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)
    stage = [node for node in graph.node if node.op_type == "Einsum"]
    chain = []
    for operator in ("Gather", "Add", "Mul", "Pad", "Slice", "Concat", "MatMul"):
        following = {each.output[0]: each for node in stage for each in readers[node.output[0]]}
        stage = list(following.values())
        if [node.op_type for node in stage] != [operator] * (3 if operator == "Slice" else 1):
            return None
        chain += stage if operator != "Slice" else []
    return _Phrases(*chain)

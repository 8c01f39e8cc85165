"""Moves work on static token vectors from every token to the table, or to a sentence's result.

The network scales each token's 8-bit vector and then projects it. Projecting the whole table gives
the same, and a runtime does that once, when it loads the graph. Storing the result would add
megabytes to the bundle.
"""

import onnx
from onnx import helper

from mlmc.export.editing import replace_nodes, weights_of

# These sum or select a sentence's tokens, so their result can be scaled in place of their input.
_KEEP_THE_LAST_AXIS = {("MatMul", 1), ("GatherElements", 0)}


def project_before_lookup(graph: onnx.GraphProto) -> None:
    """A graph that looks its vectors up in some other way is left as it is."""
    tables = {each.name for each in graph.initializer if each.data_type == onnx.TensorProto.INT8}
    chain, sources = list[onnx.NodeProto](), tables
    for operator in ("Gather", "Cast", "Mul"):
        found = [n for n in graph.node if n.op_type == operator and n.input[0] in sources]
        if len(found) != 1:
            return
        chain, sources = chain + found, {found[0].output[0]}
    lookup, _, scaling = chain
    (table, ids), (levels, scale), vectors = lookup.input, scaling.input, scaling.output[0]

    weights, nodes = weights_of(graph), []
    for node in graph.node:
        inputs, output = list(node.input), node.output[0]
        if node.op_type == "MatMul" and inputs[0] == vectors and inputs[1] in weights:
            all_levels, scaled, projected = (f"{output}.{n}" for n in ("levels", "scaled", "table"))
            # Unlike `MatMul`, `Einsum` stays in fp32 in an fp16 bundle, so a CPU can fold it.
            nodes += [
                helper.make_node("Cast", [table], [all_levels], to=onnx.TensorProto.FLOAT),
                helper.make_node("Mul", [all_levels, scale], [scaled]),
                helper.make_node("Einsum", [scaled, inputs[1]], [projected], equation="vd,dw->vw"),
                helper.make_node("Gather", [projected, ids], [output]),
            ]
        elif vectors in inputs and (node.op_type, inputs.index(vectors)) in _KEEP_THE_LAST_AXIS:
            node.input[inputs.index(vectors)], node.output[0] = levels, f"{output}.unscaled"
            nodes += [node, helper.make_node("Mul", [node.output[0], scale], [output])]
        else:
            nodes.append(node)
    replace_nodes(graph, nodes)

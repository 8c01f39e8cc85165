"""GELU, which has no operator of its own before opset 20, and is spelt out around an `Erf`."""

from collections.abc import Iterator

import onnx


def make_gelus_fusable(graph: onnx.GraphProto) -> None:
    """The exporter writes x · (0.5 · (erf + 1)). ONNX Runtime fuses only (x · (erf + 1)) · 0.5."""
    for x, plus_one, first, last in _spelt_out(graph):
        if x in last.input:
            (half,) = set(first.input) - {plus_one}
            first.input[:], last.input[:] = (x, plus_one), (first.output[0], half)


def gelu_outputs(graph: onnx.GraphProto) -> set[str]:
    whole = {node.output[0] for node in graph.node if node.op_type == "Gelu"}
    return whole | {last.output[0] for *_, last in _spelt_out(graph)}


def _spelt_out(graph: onnx.GraphProto) -> Iterator[tuple[str, str, onnx.NodeProto, onnx.NodeProto]]:
    """For each GELU, the names of x and of erf(x / √2) + 1, and the two products that follow."""
    maker = {name: node for node in graph.node for name in node.output}
    reader = {name: node for node in graph.node for name in node.input}
    for erf in (node for node in graph.node if node.op_type == "Erf"):
        chain = [maker.get(erf.input[0]), erf]
        while len(chain) < 5 and (last := chain[-1]):
            chain.append(reader.get(last.output[0]))
        nodes = [node for node in chain if node]
        if [node.op_type for node in nodes] == ["Div", "Erf", "Add", "Mul", "Mul"]:
            yield nodes[0].input[0], nodes[2].output[0], nodes[3], nodes[4]

"""fp16 and int8 graphs, run on the CPU."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper

from mlmc.evaluation.running import analyse_labelled
from mlmc.export.bundling import convert_bundle
from mlmc.export.fp16 import to_fp16
from mlmc.export.gelu import gelu_outputs
from mlmc.export.int8 import quantised_weight, to_int8
from mlmc.model.analysis import Exchange
from mlmc.model.bundle import ENCODER, Bundle
from mlmc.model.findings import findings_of
from mlmc.model.manifest import BUILT_IN_MODEL
from mlmc.model.parity import GPU_TOLERANCES, TOLERANCES, check_probes, load_probes
from mlmc.readers.rr import read_rr
from mlmc.runtime.backends.onnx_runtime import OnnxBackend
from mlmc.runtime.backends.probing import sample_sentences
from mlmc.runtime.options import RunOptions
from mlmc.runtime.pipeline import Pipeline
from tests.checks import assert_padding_changes_nothing
from tests.corpus import quoting_review
from tests.export.rounding import with_rounded_results


def pipeline_of(folder):
    return Pipeline.open(RunOptions(folder, "cpu", threads=1))


def cosines(one, other):
    return (one * other).sum(-1) / np.linalg.norm(one, axis=-1) / np.linalg.norm(other, axis=-1)


def small_graph(body, **weights):
    """From x [N, 64] to meaning [N, 64]."""
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 20]>'
        f"small (float[N, 64] x) => (float[N, 64] meaning) {{ {body} }}"
    )
    model.graph.initializer.extend(
        numpy_helper.from_array(value.astype(np.float32), name) for name, value in weights.items()
    )
    return model


def run(model, x):
    content = model.SerializeToString()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    return session.run(None, {"x": x})[0]


def optimised(file, folder):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(folder / "optimised.onnx")
    onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    return folder / "optimised.onnx"


def operators_of(file):
    return {node.op_type for node in onnx.load(file, load_external_data=False).graph.node}


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_fp16_is_for_products_and_not_for_what_is_fragile(bundle_at, preset):
    operators = {TensorProto.FLOAT: set(), TensorProto.FLOAT16: set()}
    for file in bundle_at(preset, "fp16").graphs.values():
        graph = onnx.shape_inference.infer_shapes(onnx.load(file), check_type=True).graph
        values = (*graph.input, *graph.output, *graph.value_info)
        types = {value.name: value.type.tensor_type.elem_type for value in values}
        assert TensorProto.FLOAT16 not in {types[v.name] for v in (*graph.input, *graph.output)}
        for node in graph.node:
            operators.get(types.get(node.output[0]), set()).add(node.op_type)
    single, half = operators.values()
    assert "MatMul" in half - single
    assert {"LSTM", "Scan", "LayerNormalization"} <= single
    assert not half & {"LSTM", "Scan", "LayerNormalization", "Softmax", "ReduceSum", "Exp", "Div"}


def test_a_weight_beyond_fp16_s_range_stays_in_fp32():
    model = small_graph("meaning = MatMul(x, w)", w=1e5 * np.eye(64))
    to_fp16(model)
    assert (run(model, np.ones((1, 64), np.float32)) == 1e5).all()


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_simulated_fp16_arithmetic_passes_the_gpu_s_probe_check(bundle_at, preset, tmp_path):
    bundle = bundle_at(preset, "fp16")
    rounded = OnnxBackend(with_rounded_results(bundle, tmp_path), threads=1)
    worst = check_probes(rounded.run, load_probes(bundle.probes), GPU_TOLERANCES["fp16"])
    assert worst > TOLERANCES["fp32"]


@pytest.mark.slow
def test_fp16_keeps_the_built_in_model_s_pairs_on_rr_dev(data_folder, tmp_path):
    convert_bundle(Bundle.open(BUILT_IN_MODEL), tmp_path / "fp16", "fp16")
    gold = read_rr(data_folder / "rr" / "dev.txt")
    single, half = (
        {
            (index, pair)
            for index, analysis in enumerate(analyse_labelled(pipeline_of(folder), gold))
            for pair in analysis.pairs
        }
        for folder in (BUILT_IN_MODEL, tmp_path / "fp16")
    )
    print(f"fp16 keeps {len(single & half)} of {len(single)} pairs, and adds {len(half - single)}")
    assert len(single) > len(gold)
    assert len(single & half) >= 0.99 * max(len(single), len(half))


def test_int8_multiplies_in_8_bits_and_keeps_the_sentence_vectors(bundle_at):
    exact, rough = (pipeline_of(bundle_at("paper", each).folder) for each in ("fp32", "int8"))
    nodes = onnx.load(bundle_at("paper", "int8").graph(ENCODER)).graph.node
    # Query, key, value, output and the two feed-forward products of the one layer.
    assert sum(node.op_type == "MatMulIntegerToFloat" for node in nodes) == 6
    inputs = sample_sentences(exact.host, range(3, 60), seed=5)
    expected, actual = (each.backend.run(ENCODER, inputs) for each in (exact, rough))
    for name in expected:
        assert cosines(expected[name], actual[name]).min() >= 0.99


def test_int8_findings_do_not_depend_on_the_neighbours(bundle_at, rr_files):
    pipeline = pipeline_of(bundle_at("paper", "int8").folder)
    inputs = sample_sentences(pipeline.host, [3, 30, 9, 17])
    assert_padding_changes_nothing(pipeline.backend, ENCODER, inputs)
    exchanges = [Exchange(each.review, each.rebuttal) for each in read_rr(rr_files[1])]
    for exchange, together in zip(exchanges, pipeline.analyse(exchanges), strict=True):
        (alone,) = pipeline.analyse([exchange])
        assert (alone.points, alone.pairs) == (together.points, together.pairs)
        np.testing.assert_allclose(alone.cells, together.cells, atol=1e-6)


def test_one_large_channel_does_not_take_the_levels_of_the_rest():
    random = np.random.default_rng(0)
    gain, weight = np.ones(64), random.normal(size=(64, 64))
    gain[7], weight[7] = 200, weight[7] / 200
    body = "normal = LayerNormalization(x, gain) meaning = MatMul(normal, w)"
    model = small_graph(body, gain=gain, w=weight)
    sample, x = random.normal(size=(2, 50, 64)).astype(np.float32)
    expected = run(model, x)
    to_int8(model, [{"x": sample}])
    assert cosines(expected, run(model, x)).min() > 0.999


def test_int8_weights_cannot_saturate_a_cpu_without_vnni():
    weight = np.random.default_rng(0).normal(size=(64, 32)).astype(np.float32)
    levels, scales = quantised_weight(weight)
    assert 255 * np.abs(levels[0::2].astype(int) + levels[1::2]).max() < 2**15
    assert (np.abs(levels * scales - weight) <= 0.501 * scales).all()


def test_a_spelt_out_gelu_is_found_and_fused(bundle_at, tmp_path):
    file = bundle_at("paper", "fp32").graph(ENCODER)
    assert len(gelu_outputs(onnx.load(file).graph)) == 1
    assert "Erf" not in operators_of(optimised(file, tmp_path))


def test_graphs_have_an_opset_that_old_cuda_providers_run_whole(bundle_at):
    for bundle in (bundle_at("paper", "fp32"), Bundle.open(BUILT_IN_MODEL)):
        for file in bundle.graphs.values():
            imports = onnx.load(file, load_external_data=False).opset_import
            assert {each.domain: each.version for each in imports} == {"": 18}


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_static_vectors_are_projected_once_when_the_graph_loads(bundle_at, precision, tmp_path):
    file = bundle_at("default", precision).graph(ENCODER)
    assert "Einsum" in operators_of(file)
    assert "Einsum" not in operators_of(optimised(file, tmp_path))


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_phrases_are_looked_up_and_not_multiplied(bundle_at, precision):
    file = bundle_at("default", precision).graph(ENCODER)
    graph = onnx.load(file, load_external_data=False).graph
    # One projects the table, and one for each token of a phrase follows from it.
    assert [node.op_type for node in graph.node].count("Einsum") == 4


def test_a_transformers_threads_change_no_finding(bundle_at):
    exchanges = [Exchange(*quoting_review(first)) for first in range(4)]
    folder = bundle_at("paper", "int8").folder
    alone, shared = (
        [*map(findings_of, Pipeline.open(RunOptions(folder, "cpu", threads=n)).analyse(exchanges))]
        for n in (1, 3)
    )
    assert alone == shared

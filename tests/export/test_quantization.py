from collections import Counter
from itertools import product

import numpy as np
import onnx
import pytest

from export.demo.sample import sample_products
from export.quantization import int8
from export.quantization.activations import Channels, Observer
from export.quantization.precisions import int8_head, int8_variants
from runtime.model.sessions import cpu_session
from runtime.pipeline.engine import Engine

HEADER = '<ir_version: 10, opset_import: ["": 18]>'


def graph_of(text, **constants):
    model = onnx.parser.parse_model(HEADER + text)
    model.graph.initializer.extend(onnx.numpy_helper.from_array(it, name) for name, it in constants.items())
    return model


def channels_of(model, feeds):
    observer = Observer({"graph": model})
    observer.run("graph", feeds)
    return observer.channels["graph"]


def error(graph, model, feeds):
    """As a share of the output's spread."""
    ours, theirs = (cpu_session(it).run(None, feeds)[0] for it in (graph, model.SerializeToString()))
    return np.sqrt(np.square(ours - theirs).mean()) / theirs.std()


@pytest.fixture
def normal():
    random = np.random.default_rng(0)
    return lambda *shape: random.normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("width", [9, 16, 32])
def test_each_variant_quantises_less_and_no_sum_of_two_products_saturates(normal, width):
    model = graph_of(
        """g (int64[n] ids) => (float[n, 3] y) {
            x = Gather(table, ids)
            a = MatMul(x, square)
            b = MatMul(a, up)
            biased = Add(bias, b)
            active = Relu(biased)
            c = MatMul(active, down)
            y = MatMul(c, logits)
        }""",
        **{"table": normal(99, 16), "square": normal(16, 16), "up": normal(16, width), "bias": 9 * normal(width)},
        **{"down": normal(width, 16), "logits": normal(16, 3)},
    )
    feeds = {"ids": np.arange(99)}
    contents = [content for _, content in int8_variants(model, channels_of(model, feeds))]
    variants = list(map(onnx.load_from_string, contents))
    counts = [Counter(node.op_type for node in variant.graph.node) for variant in variants]
    assert [count["MatMulIntegerToFloat"] for count in counts] == [3, 2, 1, 0, 0]
    errors = [error(content, model, feeds) for content in contents]
    assert 0.05 > errors[0] > errors[3] > errors[4] == 0
    weights = {node.input[1] for node in variants[0].graph.node if node.op_type == "MatMulIntegerToFloat"}
    signed = [onnx.numpy_helper.to_array(it) for it in variants[0].graph.initializer if it.name in weights]
    for sign, weight in product((1, -1), signed):
        worst = np.add.reduceat(255 * (sign * weight.astype(int)).clip(min=0), range(0, len(weight), 2))
        assert 2**14 < worst.max() < 2**15


def test_smoothing_tames_an_outlier_channel(normal, monkeypatch):
    weight, feeds = normal(16, 8), {"x": normal(40, 16)}
    feeds["x"][:, 3] *= 300
    weight[3] /= 300
    model = graph_of("g (float[40, 16] x) => (float[40, 8] y) { y = MatMul(x, w) }", w=weight)
    channels = channels_of(model, feeds)
    smoothed = next(int8_variants(model, channels))[1]
    monkeypatch.setattr(int8, "smoothing", lambda seen, _: np.ones_like(seen.low))
    assert error(smoothed, model, feeds) < error(next(int8_variants(model, channels))[1], model, feeds) / 5


def test_a_head_rounds_before_it_pads_and_has_room_for_larger_inputs(normal):
    model = graph_of(
        """g (float[n, 16] x) => (float[m, 8] y) {
            shifted = Sub(x, one)
            padded = Pad(shifted, pads)
            y = Gemm<transB = 1>(padded, w, bias)
        }""",
        **{"one": np.ones(1, np.float32), "pads": np.array([9, 0, 0, 0]), "w": normal(8, 16), "bias": normal(8)},
    )
    x = normal(40, 16)
    head = int8_head(model, channels_of(model, {"x": x}))
    assert [node.op_type for node in onnx.load_from_string(head).graph.node][1:3] == ["QuantizeLinear", "Pad"]
    assert max(error(head, model, {"x": x}), error(head, model, {"x": 1.4 * x})) < 0.02


def test_statistics_of_two_runs_join_to_those_of_both(normal):
    rows = normal(30, 4) + 2
    for ours, theirs in zip(Channels.of(rows[:7]).join(Channels.of(rows[7:])), Channels.of(rows), strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize("kind", ["bert once", "modernbert once", "roberta pair", "questions"])
def test_texts_share_a_run_and_keep_their_logits_to_the_bit(kind, tiny_run, question_run):
    engine = Engine.load((question_run() if kind == "questions" else tiny_run(*kind.split())) / "model", "cpu")
    texts = [it.text for it in sample_products(30)] + ["a", "赤いコットンシャツ", "Navy loafer, " * 200]
    inputs = [engine.reader.prepare_attributes(text, ["Color", "Brand", "Wattage"]) for text in texts]

    def logits(part):
        outputs = list(engine.reader.read(part))
        return len(outputs), {
            (id(part[index]), name, it.windows[source].extent): row[: 1 + len(it.windows[source].ids)].tobytes()
            for it in outputs
            for (index, name), source, row in zip(it.cells, it.sources, it.logits, strict=True)
        }

    runs, together = logits(inputs)
    assert runs < len(together) / 3
    assert not engine.sessions.one_by_one
    for item in inputs:
        for name in item.queries:
            for (_, _, extent), row in logits([item._replace(queries={name: item.queries[name]})])[1].items():
                assert row == together[id(item), name, extent]

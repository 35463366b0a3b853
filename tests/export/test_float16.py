import numpy as np
import onnx
import pytest

from export import float16
from export.float16 import MAX_ERROR, cuda_graphs, to_fp16
from export.rounding import rounding_error
from runtime.model.sessions import cpu_session

FEEDS = {"ids": np.arange(384)[None], "lengths": np.array([384], dtype=np.int32)}


def graph(steps):
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 18]>
        g (int64[texts, tokens] ids) => (float[texts, tokens, 2] output) <float[2] rates = {{0.7, 0.01}},
            int64[1] last = {{2}}> {{
            [widen] wide = Unsqueeze(ids, last)
            [cast] places = Cast<to = 1>(wide)
            [turn] angles = Mul(places, rates)
            {steps}
        }}""")
    return onnx.shape_inference.infer_shapes(model)


def test_rotary_angles_stay_in_fp32(monkeypatch):
    model = graph("[sine] sines = Sin(angles) [double] output = Add(sines, sines)")
    assert 0 < rounding_error(model, to_fp16(model), FEEDS) < MAX_ERROR / 10
    monkeypatch.setattr(float16, "_rotary_angles", lambda _: [])
    assert rounding_error(model, to_fp16(model), FEEDS) > MAX_ERROR


@pytest.mark.parametrize(("step", "overflows"), [("Mul", True), ("Add", False)])
def test_a_graph_that_overflows_between_two_operators_stays_in_fp32(step, overflows):
    model, said = graph(f"[grow] large = {step}(angles, angles) [root] output = Sqrt(large)"), []
    kept = cuda_graphs({"pair": model}, [("pair", FEEDS)], said.append)["cuda-pair.onnx"]
    assert (kept == model.SerializeToString()) == overflows == bool(said)


def test_only_attention_without_a_bias_gets_the_starts_of_the_texts(tiny_run):
    model = onnx.load(tiny_run("modernbert", "once") / "model" / "cuda-encoder.onnx")
    masks = {len(node.input) > 5: node.input[4] for node in model.graph.node if node.op_type == "MultiHeadAttention"}
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in masks.values())
    ids, lengths = np.zeros((2, 7), dtype=np.int64), np.array([7, 3], dtype=np.int32)
    session = cpu_session(model.SerializeToString())
    plain, biased = session.run([masks[False], masks[True]], {"ids": ids, "shapes": ids, "lengths": lengths})
    assert (plain.tolist(), biased.tolist()) == ([7, 3, 0, 7, 14, 0, 7, 14], [7, 3])

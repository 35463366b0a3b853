import json
from collections import Counter

import numpy as np
import onnx
import pytest

from export import command, cpu_ladder, exporting
from export.graphs import export_graphs
from export.quantization.precisions import int8_ladder
from export.quantization.smooth_quant import smooth
from runtime import Extractor, ModelError
from runtime.model.readers import READERS
from runtime.model.readers.base import ReaderInput
from runtime.model.sessions import cpu_session
from runtime.model.sessions.cuda import CudaSessions
from train.checkpoint import Checkpoint


def operators(graph):
    return Counter(node.op_type for node in graph.graph.node)


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
@pytest.mark.parametrize(("reader", "name"), [("once", "encoder"), ("pair", "pair")])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_both_layers_are_fused(tiny_run, family, reader, name, device):
    found = operators(onnx.load(tiny_run(family, reader) / "model" / f"{device}-{name}.onnx"))
    assert (found["MultiHeadAttention"], found["BiasGelu"], found["Softmax"], found["Reshape"]) == (2, 2, 0, 0)
    assert found["SkipLayerNormalization"] >= 4 if device == "cuda" else found["LayerNormalization"] >= 5


@pytest.mark.parametrize(("family", "reader"), [("bert", "pair"), ("roberta", "once"), ("modernbert", "once")])
def test_the_fp32_graphs_give_pytorchs_logits_in_padded_batches(tiny_run, family, reader):
    network = Checkpoint.load(tiny_run(family, reader) / "checkpoint").network
    graphs = {name: cpu_session(graph.SerializeToString()) for name, graph in export_graphs(network).items()}
    assets = network.assets
    # As many texts as the encoder has heads: a mask that is read along the wrong axis then raises no error.
    asks = [ReaderInput(assets.windows(text), ["Color"]) for text in ("Navy", "Hollis Loafer, Red, Size 8 " * 4)]
    sessions = CudaSessions(graphs, str)
    network.pad_to_multiple_of = sessions.pad_to_multiple_of = 64
    [theirs], [ours] = (READERS[reader](assets, each).read(asks) for each in (network, sessions))
    for row, source in enumerate(ours.sources):
        size = 1 + len(ours.windows[source].ids)
        np.testing.assert_allclose(ours.logits[row, :size], theirs.logits[row, :size], atol=2e-3)


def test_each_rung_quantises_less_and_weights_fit_in_seven_bits(tiny_run):
    graph = export_graphs(Checkpoint.load(tiny_run("bert", "pair") / "checkpoint").network)["pair"]
    rungs = [onnx.load_from_string(rung.graph) for rung in int8_ladder(graph)]
    assert [operators(rung)["MatMulInteger"] for rung in rungs] == [12, 10, 8, 0, 0]
    signed = [onnx.numpy_helper.to_array(t) for t in rungs[0].graph.initializer if t.data_type == onnx.TensorProto.INT8]
    assert max(np.abs(weights.astype(int)).max() for weights in signed) == 64


def test_smoothing_keeps_the_function_and_tames_an_outlier_channel():
    random = np.random.default_rng(0)
    weight, inputs = random.normal(size=(16, 8)).astype(np.float32), random.normal(size=(40, 16)).astype(np.float32)
    inputs[:, 3] *= 300
    weight[3] /= 300
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        g (float[40, 16] x, int64[1] ids) => (float[40, 8] y, float[1, 8] row) {
            [product] y = MatMul(x, w)
            [lookup] row = Gather(table, ids)
        }""")
    model.graph.initializer.extend(onnx.numpy_helper.from_array(weight, name) for name in ("w", "table"))
    feeds = {"x": inputs, "ids": np.array([0])}

    def error(graph):
        return np.abs(cpu_session(graph).run(["y"], feeds)[0] - inputs @ weight).mean()

    smoothed = smooth(model, [feeds])
    assert error(smoothed.SerializeToString()) < 1e-5
    assert error(next(int8_ladder(smoothed)).graph) < error(next(int8_ladder(model)).graph) / 5


def test_a_graph_that_changes_too_many_answers_gives_way_to_a_more_precise_one(tiny_run, tmp_path, monkeypatch):
    def spoiled_first(graph):
        spoiled = onnx.load_from_string(graph.SerializeToString())
        for tensor in spoiled.graph.initializer:
            if len(tensor.dims) == 2 and tensor.data_type == onnx.TensorProto.FLOAT:
                tensor.raw_data = onnx.numpy_helper.to_array(tensor)[::-1].tobytes()
        yield next(int8_ladder(spoiled))
        yield from int8_ladder(graph)

    monkeypatch.setattr(cpu_ladder, "int8_ladder", spoiled_first)
    checkpoint, tried = Checkpoint.load(tiny_run("bert", "pair") / "checkpoint"), []
    kept = exporting.export(checkpoint, tmp_path / "model", {}, tried.append).comparison
    assert tried[0].agreement < 50
    assert kept == tried[-1]
    assert kept.exported_f1 >= kept.pytorch_f1 - 0.5

    monkeypatch.setattr(cpu_ladder, "int8_ladder", lambda graph: [next(spoiled_first(graph))])
    with pytest.raises(ModelError, match="nothing was written"):
        exporting.export(checkpoint, tmp_path / "other", {}, tried.append)
    assert not (tmp_path / "other").exists()


def test_a_values_file_enters_the_model_and_little_data_is_owned_up_to(tiny_run, tmp_path, capsys):
    (tmp_path / "values.json").write_text(json.dumps({"color": {"Black": ["blk"]}, "Finish": ["Gloss"]}))
    arguments = [tiny_run("bert", "once") / "checkpoint", "--out", tmp_path / "m", "--values", tmp_path / "values.json"]
    assert command.main(list(map(str, arguments))) == 0
    said = capsys.readouterr().out
    assert "agreement with PyTorch" in said
    assert "Too little data to calibrate" in said
    extractor = Extractor.load(tmp_path / "m")
    assert extractor.assets.knowledge.spelling("Color", "blk") == "Black"
    assert extractor.attributes[-1] == "Finish"


def test_the_model_folder_has_no_held_out_text_and_no_path(demo):
    text = Checkpoint.load(demo / "checkpoint").held_out.rows[0].text
    for path in (demo / "model").iterdir():
        assert text.encode() not in path.read_bytes()
        assert b"site-packages" not in path.read_bytes()


def test_the_demo_shows_values_that_its_catalogue_lacks(demo):
    said = (demo / "output.txt").read_text(encoding="utf-8")
    assert "synthetic" in said
    assert "Halvorsen" not in (demo / "synthetic-catalogue.csv").read_text(encoding="utf-8")
    assert ["Brand", "Halvorsen"] in [line.split()[:2] for line in said.splitlines()]

import json
import re
from collections import Counter

import numpy as np
import onnx
import pytest

from export import command, exporting
from export.graphs import export_graphs
from export.quantization import search
from export.quantization.precisions import int8_variants
from export.quantization.sample import observe
from export.rules import Rules
from runtime import Extractor, ModelError
from runtime.model.readers import READERS
from runtime.model.sessions import DEVICES, cpu_session
from runtime.model.sessions.cpu import CpuSessions
from runtime.model.sessions.cuda import CudaSessions
from runtime.pipeline.engine import Engine
from train.checkpoint import Checkpoint
from train.models.base import TorchSessions


def operators(graph):
    return Counter(node.op_type for node in graph.graph.node)


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
@pytest.mark.parametrize(("reader", "name"), [("once", "encoder"), ("pair", "pair")])
def test_both_layers_are_fused(tiny_run, family, reader, name):
    cpu, cuda = (operators(onnx.load(tiny_run(family, reader) / "model" / f"{it}-{name}.onnx")) for it in DEVICES)
    assert (cuda["MultiHeadAttention"], cuda["BiasGelu"], cuda["Softmax"], cuda["Reshape"]) == (2, 2, 0, 0)
    assert cuda["SkipLayerNormalization"] >= 4
    assert (cpu["FusedMatMul"], cpu["Gelu"], cpu["MultiHeadAttention"], cpu["DynamicQuantizeLinear"]) == (4, 2, 0, 0)
    assert cpu["LayerNormalization"] >= 5


@pytest.mark.parametrize(("family", "reader"), [("bert", "pair"), ("roberta", "once"), ("modernbert", "once")])
def test_the_fp32_graphs_give_pytorchs_logits_in_padded_batches(tiny_run, family, reader):
    network = Checkpoint.load(tiny_run(family, reader) / "checkpoint").network
    assets, exported = network.assets, export_graphs(network)
    graphs = {name: cpu_session(graph.SerializeToString()) for name, graph in exported.items()}
    encoder = next(iter(exported))
    variants = int8_variants(exported[encoder], observe(exported, assets, [])[encoder])
    rewritten = graphs | {encoder: cpu_session(dict(variants)["fp32"])}
    # As many texts as the encoder has heads: a mask that is read along the wrong axis then raises no error.
    texts = ("Navy", "Hollis Loafer, Red, Size 8 " * 4)

    def read(sessions):
        sessions.pad_to_multiple_of = 128
        own = READERS[reader](assets, sessions)
        return own.read([own.prepare_attributes(text, ["Color"]) for text in texts])

    [theirs] = read(TorchSessions(network))
    for [ours] in (read(CudaSessions(graphs, str)), read(CpuSessions(rewritten, str))):
        for row, source in enumerate(ours.sources):
            size = 1 + len(ours.windows[source].ids)
            np.testing.assert_allclose(ours.logits[row, :size], theirs.logits[row, :size], atol=2e-3)


def test_a_graph_that_changes_too_many_answers_gives_way_to_a_more_precise_one(tiny_run, tmp_path, monkeypatch):
    given = []

    def spoiled_first(graph, channels):
        given.append((graph, channels))
        spoiled = onnx.load_from_string(graph.SerializeToString())
        for tensor in spoiled.graph.initializer:
            if len(tensor.dims) == 2 and tensor.data_type == onnx.TensorProto.FLOAT:
                tensor.raw_data = onnx.numpy_helper.to_array(tensor)[::-1].tobytes()
        yield next(int8_variants(spoiled, channels))
        yield from int8_variants(graph, channels)

    monkeypatch.setattr(search, "int8_variants", spoiled_first)
    checkpoint, tried = Checkpoint.load(tiny_run("bert", "pair") / "checkpoint"), []
    exporting.export(checkpoint, tmp_path / "model", {}, Rules(), tried.append)
    figures = [re.search(r"([\d.]+)% agreement.*F1 ([\d.]+), PyTorch (\d+\.\d+)", line).groups() for line in tried]
    (agreement, _, _), *_, (_, exported_f1, pytorch_f1) = (map(float, each) for each in figures)
    assert agreement < 50
    assert ["Too far off" in line for line in tried] == [True] * (len(tried) - 1) + [False]
    assert exported_f1 >= pytorch_f1 - 0.5
    kept = dict(int8_variants(*given[0]))[tried[-1].partition(":")[0]]
    assert (tmp_path / "model" / "cpu-pair.onnx").read_bytes() == kept

    monkeypatch.setattr(search, "int8_variants", lambda *arguments: [next(spoiled_first(*arguments))])
    with pytest.raises(ModelError, match="nothing was written"):
        exporting.export(checkpoint, tmp_path / "other", {}, Rules(), tried.append)
    assert not (tmp_path / "other").exists()


def test_a_values_file_enters_the_model_and_little_data_is_owned_up_to(tiny_run, tmp_path, capsys):
    (tmp_path / "values.json").write_text(json.dumps({"color": {"Black": ["blk"]}, "Finish": ["Gloss"]}))
    arguments = [tiny_run("bert", "once") / "checkpoint", "--out", tmp_path / "m", "--values", tmp_path / "values.json"]
    assert command.main(list(map(str, arguments))) == 0
    said = capsys.readouterr().out
    assert "agreement with PyTorch" in said
    assert "read its confidences as rough" in said
    assert "alpha" not in said
    engine = Engine.load(tmp_path / "m")
    assert engine.assets.knowledge.spelling("Color", "blk") == "Black"
    assert Extractor(engine).attributes[-1] == "Finish"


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

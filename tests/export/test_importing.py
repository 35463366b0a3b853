"""Tiny Hugging Face QA models with random weights, against what transformers itself computes."""

import shutil

import numpy as np
import onnx
import pytest
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic

from export import command
from export.importing.probes import learned_to_abstain, probe_rows
from runtime.model.readers.questions import QuestionReader
from runtime.model.sessions import cpu_session
from runtime.pipeline.engine import Engine
from tests.encoders import save_encoder
from tests.stub_cuda import probe
from train.data.questions import QuestionSet
from train.models.base import TorchSessions
from train.recipe import make_recipe
from train.training import _for_questions
from train.tuning import DevRun

QUESTION, TEXT = "Color of Loafer?", "Hollis Suede Loafer, Navy, Size 8"


def their_logits(folder):
    """Of "no answer" and the text's tokens."""
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(QUESTION, TEXT, return_tensors="pt")
    output = transformers.AutoModelForQuestionAnswering.from_pretrained(folder).eval()(**inputs)
    kept = [0, *(at for at, part in enumerate(inputs.sequence_ids()) if part == 1)]
    return torch.stack([output.start_logits[0, kept], output.end_logits[0, kept]], -1).detach().numpy()


def untrained_network(source):
    """The network that a training run would start from."""
    checkpoint, _ = _for_questions(QuestionSet([], [], 0, 0), make_recipe(questions=True, encoder=str(source)))
    return checkpoint.network.eval()


def assert_same(assets, sessions, expected):
    reader = QuestionReader(assets, sessions)
    [output] = reader.read([reader.prepare_questions(TEXT, [QUESTION])])
    np.testing.assert_allclose(output.logits[0, :, :2], expected, atol=0.1 * expected.std())


def assert_imports(source, out, expected):
    assert command.main([str(source), "--out", str(out)]) == 0
    engine = Engine.load(out, "cpu")
    assert (engine.decoding.plain_rule, engine.decoding.alpha) == (True, 0)
    assert_same(engine.assets, engine.sessions, expected)
    engine.sessions.graphs["pair"] = cpu_session(str(out / "cuda-pair.onnx"))
    assert_same(engine.assets, engine.sessions, expected)


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_an_imported_model_computes_what_transformers_does(family, tmp_path):
    source = save_encoder(family, tmp_path / "source", transformers.AutoModelForQuestionAnswering)
    assert_imports(source, tmp_path / "model", their_logits(source))


def test_training_starts_from_a_qa_checkpoints_own_logits(tmp_path):
    source = save_encoder("bert", tmp_path, transformers.AutoModelForQuestionAnswering)
    network = untrained_network(source)
    assert_same(network.assets, TorchSessions(network), their_logits(source))


@pytest.mark.parametrize("quantised", [False, True])
def test_an_onnx_folder_as_optimum_writes_it_is_imported(quantised, tmp_path, capsys, request):
    source = save_encoder("bert", tmp_path / "source", transformers.AutoModelForQuestionAnswering)
    folder = shutil.copytree(source, tmp_path / "onnx", ignore=shutil.ignore_patterns("*.safetensors"))
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(source, attn_implementation="eager").eval()
    names = ["input_ids", "attention_mask", "token_type_ids"]
    torch.onnx.export(
        model,
        kwargs={name: torch.ones(2, 9, dtype=torch.int64) for name in names},
        input_names=names,
        output_names=["start_logits", "end_logits"],
        dynamic_shapes={name: {0: "batch_size", 1: "sequence_length"} for name in names},
    ).save(folder / "model.onnx")
    if quantised:
        graph = onnx.load(folder / "model.onnx")
        del graph.graph.value_info[:]
        quantize_dynamic(graph, folder / "model_quantized.onnx", per_channel=True, reduce_range=True)
        (folder / "model.onnx").unlink()
    assert_imports(folder, tmp_path / "model", their_logits(source))
    assert ("will run there only" in capsys.readouterr().out) == quantised
    found = probe(tmp_path / "model", [request.getfixturevalue("cuda_stubs")])
    assert found["auto"] == ("cpu" if quantised else "cuda")
    assert ("quantised for the CPU" in found["error"]) if quantised else not found["error"]


def test_only_a_model_that_tells_the_unanswerable_apart_is_taken_to_abstain(hub_model, tmp_path):
    engine = Engine.load(hub_model, "cpu")
    assert engine.decoding.abstains
    source = save_encoder("bert", tmp_path, transformers.AutoModelForQuestionAnswering)
    network = untrained_network(source)
    assert not learned_to_abstain(DevRun(network.assets, TorchSessions(network), probe_rows()))


def test_what_is_not_a_qa_model_is_refused_with_the_cause(tiny_encoder, tmp_path, capsys):
    causes = {
        tiny_encoder(): "not trained to answer questions",
        tmp_path: "no manifest.json or config.json",
        tmp_path / "x": "no such folder",
    }
    for source, cause in causes.items():
        assert command.main([str(source), "--out", str(tmp_path / "model")]) == 1
        assert cause in capsys.readouterr().err
    assert not (tmp_path / "model").exists()

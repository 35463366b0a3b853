"""The CUDA path against the CPU's answers. `make check-cuda` runs this file on a GPU."""

import onnx
import onnxruntime
import pytest

from export.demo.sample import sample_products
from export.graphs import export_graphs
from export.rounding import with_rounding
from runtime import DeviceError, Extractor
from runtime.model.sessions import cpu_session, graph_file
from runtime.model.sessions.base import session_options
from runtime.model.sessions.cuda import CudaSessions
from runtime.pipeline.engine import Engine
from train.checkpoint import Checkpoint

TEXTS = [product.text for product in sample_products(300, seed=4)] + ["", "Hollis Loafer, Navy. " * 60]


def agreement(one, other):
    """The share of the same answers, among the (text, attribute) pairs that either one answers."""
    pairs = zip(Extractor(one).extract_many(TEXTS), Extractor(other).extract_many(TEXTS), strict=True)
    spans = [(ours[name], theirs[name]) for ours, theirs in pairs for name in ours if ours[name] or theirs[name]]
    assert len(spans) > 100
    return sum((a and a.text) == (b and b.text) for a, b in spans) / len(spans)


def on_the_cpu(engine, graphs, load=cpu_session):
    """All of the CUDA path but the provider: padded batches, and IOBinding."""
    sessions = CudaSessions({name: load(graph) for name, graph in graphs.items()}, graphs.__getitem__)
    return Engine(engine.assets, sessions, engine.decoding, threads=1)


def fp16_graphs(model, engine):
    return {name: str(model / graph_file("cuda", name)) for name in engine.sessions.graphs}


@pytest.fixture(scope="module")
def in_fp32(either_model, either_engine):
    graphs = export_graphs(Checkpoint.load(either_model.with_name("checkpoint")).network)
    return on_the_cpu(either_engine, {name: graph.SerializeToString() for name, graph in graphs.items()})


def test_cuda_answers_as_fp32_on_the_cpu_does(either_model, request):
    try:
        on_gpu = Engine.load(either_model, device="cuda")
    except DeviceError as error:
        pytest.skip(str(error))
    assert Extractor.load(either_model).device == "cuda"
    assert agreement(on_gpu, request.getfixturevalue("in_fp32")) >= 0.995


def test_the_fp16_graphs_answer_as_the_fp32_ones_do(either_model, either_engine, in_fp32):
    paths = fp16_graphs(either_model, either_engine)
    rounding = {name: with_rounding(onnx.load(path)).SerializeToString() for name, path in paths.items()}
    assert agreement(on_the_cpu(either_engine, rounding), in_fp32) >= 0.995


def test_batches_shrink_until_they_fit_in_memory(tiny_run):
    """ONNX Runtime's arena, which CUDA uses too, is given a limit."""
    model = tiny_run("bert", "once") / "model"
    engine = Engine.load(model, "cpu")
    place = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(place, onnxruntime.OrtArenaCfg({"max_mem": 4 << 20}))

    def limited(graph):
        options = session_options()
        options.log_severity_level = 4
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    tight = on_the_cpu(engine, fp16_graphs(model, engine), limited)
    assert agreement(tight, on_the_cpu(engine, fp16_graphs(model, engine))) >= 0.995
    assert 128 <= tight.sessions.batch_tokens < CudaSessions.batch_tokens

"""The CUDA path against the CPU's answers. `make check-cuda` runs this file on a GPU."""

import onnxruntime
import pytest

from export.demo.sample import sample_products
from export.graphs import export_graphs
from runtime import DeviceError, Extractor
from runtime.pipeline.engine import Engine
from runtime.model.sessions import cpu_session, graph_file
from runtime.model.sessions.base import session_options
from runtime.model.sessions.cuda import CudaSessions
from train.checkpoint import Checkpoint

TEXTS = [product.text for product in sample_products(300, seed=4)] + ["", "Hollis Loafer, Navy. " * 60]


def agreement(one, other):
    """The share of all (text, attribute) pairs that get the same answer."""
    pairs = zip(one.extract_many(TEXTS), other.extract_many(TEXTS), strict=True)
    spans = [(ours[name], theirs[name]) for ours, theirs in pairs for name in ours]
    assert sum(bool(span) for span, _ in spans) > 100
    return sum((a and a.text) == (b and b.text) for a, b in spans) / len(spans)


def on_the_cpu(extractor, graphs, load=cpu_session):
    """All of the CUDA path but the provider: padded batches, and IOBinding."""
    sessions = CudaSessions({name: load(graph) for name, graph in graphs.items()}, graphs.__getitem__)
    return Extractor(Engine(extractor.assets, sessions, extractor.engine.decoding), threads=1)


def fp16_graphs(model, extractor):
    return {name: str(model / graph_file("cuda", name)) for name in extractor.engine.sessions.graphs}


@pytest.fixture(scope="module")
def in_fp32(either_model, either_extractor):
    graphs = export_graphs(Checkpoint.load(either_model.with_name("checkpoint")).network)
    return on_the_cpu(either_extractor, {name: graph.SerializeToString() for name, graph in graphs.items()})


def test_cuda_answers_as_fp32_on_the_cpu_does(either_model, request):
    try:
        on_gpu = Extractor.load(either_model, device="cuda")
    except DeviceError as error:
        pytest.skip(str(error))
    assert Extractor.load(either_model).device == "cuda"
    assert agreement(on_gpu, request.getfixturevalue("in_fp32")) >= 0.995


def test_the_fp16_graphs_answer_as_the_fp32_ones_do(either_model, either_extractor, in_fp32):
    assert agreement(on_the_cpu(either_extractor, fp16_graphs(either_model, either_extractor)), in_fp32) >= 0.995


def test_batches_shrink_until_they_fit_in_memory(tiny_run):
    """ONNX Runtime's arena, which CUDA uses too, is given a limit."""
    model = tiny_run("bert", "once") / "model"
    extractor = Extractor.load(model, "cpu")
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

    tight = on_the_cpu(extractor, fp16_graphs(model, extractor), limited)
    assert agreement(tight, on_the_cpu(extractor, fp16_graphs(model, extractor))) >= 0.995
    assert 128 <= tight.engine.sessions.batch_tokens < CudaSessions.batch_tokens

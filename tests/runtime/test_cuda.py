"""The CUDA path against the CPU's answers. `make check-cuda` runs this file on a GPU."""

import pytest

from export.demo.sample import sample_products
from runtime import DeviceError, Extractor
from runtime.folder import Folder
from runtime.readers import READERS
from runtime.sessions import Sessions, cpu_session, graph_file

TEXTS = [product.text for product in sample_products(150, seed=4)] + ["", "Hollis Loafer, Navy. " * 60]


def agreement(one, other):
    pairs = zip(one.extract_many(TEXTS), other.extract_many(TEXTS), strict=True)
    spans = [(ours[name], theirs[name]) for ours, theirs in pairs for name in ours if ours[name] or theirs[name]]
    assert len(spans) > 100
    return sum(bool(a and b) and a.text == b.text for a, b in spans) / len(spans)


def test_cuda_answers_as_the_cpu_does(either_model, either_extractor):
    try:
        on_gpu = Extractor.load(either_model, device="cuda")
    except DeviceError as error:
        pytest.skip(str(error))
    assert Extractor.load(either_model).device == "cuda"
    assert agreement(on_gpu, either_extractor) >= 0.96


def test_the_fp16_graphs_in_padded_batches_answer_as_the_int8_ones_do(either_model, either_extractor):
    """All of the CUDA path but the provider."""
    folder = Folder.open(either_model, "model folder")
    names = READERS[folder.manifest.settings.reader].graph_names
    sessions = Sessions({name: cpu_session(folder.read(graph_file("cuda", name))) for name in names}, "cuda")
    assert agreement(Extractor(folder.lexicon(), sessions, folder.manifest.decoding, 1), either_extractor) >= 0.96

"""One call and a batch, whole and stage by stage: pytest benchmarks [--model MODEL]

The stages run on one thread. The whole batch uses every core.
"""

from functools import partial

import pytest

from export.demo.sample import sample_products
from export.recording import Recording
from runtime import Extractor
from runtime.pipeline.spans import decode, to_span
from runtime.model.folder import Folder
from runtime.model.readers import READERS
from runtime.model.readers.base import ReaderInput
from runtime.model.sessions import open_sessions

ATTRIBUTES = 10


@pytest.fixture(params=[1, 256], ids=["one call", "256 texts"])
def texts(request, benchmark):
    benchmark.group = f"{request.param} at a time"
    return [product.text for product in sample_products(request.param, seed=9)]


@pytest.fixture
def stages(timed_model, texts):
    """The assets, the decoding values, the graph runs and the readings of the texts, with queries cached."""
    folder = Folder.open(timed_model, "model folder")
    assets, reader = folder.assets(), READERS[folder.manifest.config.reader]
    sessions = open_sessions(reader.graph_names, folder.verified_path, "auto")
    graphs = Recording(sessions)
    read = reader(assets, graphs).read
    asks = [ReaderInput(assets.windows(text), assets.schema.attributes[:ATTRIBUTES]) for text in texts]
    list(read(asks))
    graphs.runs.clear()
    readings = list(read(asks))
    return assets, folder.manifest.decoding, [partial(sessions.run, *run) for run in graphs.runs], readings


def test_whole(benchmark, timed_model, texts):
    extractor = Extractor.load(timed_model)
    attributes = extractor.attributes[:ATTRIBUTES]
    extractor.extract(texts[0], attributes)
    if len(texts) == 1:
        assert list(benchmark(extractor.extract, texts[0], attributes)) == attributes
    else:
        assert len(benchmark(lambda: list(extractor.extract_many(texts, attributes)))) == len(texts)


def test_tokenising(benchmark, stages, texts):
    assets = stages[0]
    assert all(benchmark(lambda: [assets.windows(text) for text in texts]))


def test_graph(benchmark, stages):
    _, _, runs, readings = stages
    outputs = benchmark(lambda: [run() for run in runs])
    assert len(outputs) >= len(readings)


def test_decoding(benchmark, stages):
    assets, decoding, _, readings = stages

    def spans():
        found = decode(readings, decoding, assets.config.longest_span)
        return [to_span(best, attribute, assets.knowledge, decoding) for (_, attribute), (best, *_) in found.items()]

    assert all(span.text for span in benchmark(spans))

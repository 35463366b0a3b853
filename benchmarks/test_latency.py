"""One call and a batch, whole and stage by stage: pytest benchmarks [--model MODEL]

The stages run on one thread. The whole batch uses every core.
"""

from functools import partial

import pytest

from export.demo.sample import sample_products
from export.recording import RecordingSessions
from runtime import Extractor
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import EXTRACT, JobMaker

ATTRIBUTES = 10


@pytest.fixture(params=[1, 256], ids=["one call", "256 texts"])
def texts(request, benchmark):
    benchmark.group = f"{request.param} at a time"
    return [product.text for product in sample_products(request.param, seed=9)]


@pytest.fixture
def stages(timed_model, texts):
    """The engine, its graph runs on the texts with queries cached, and the batch that they gave."""
    loaded = Engine.load(timed_model)
    recording, schema = RecordingSessions(loaded.sessions), loaded.assets.schema
    engine = Engine(loaded.assets, recording, loaded.decoding)
    jobs = list(JobMaker(schema).products(texts, schema.attributes[:ATTRIBUTES], None))
    engine.run(jobs, EXTRACT)
    recording.runs.clear()
    batch = engine.read(jobs, EXTRACT)
    batch = batch._replace(outputs=list(batch.outputs))
    return engine, [partial(loaded.sessions.run, *run) for run in recording.runs], batch


def test_whole(benchmark, timed_model, texts):
    extractor = Extractor.load(timed_model)
    attributes = extractor.attributes[:ATTRIBUTES]
    extractor.extract(texts[0], attributes)
    if len(texts) == 1:
        assert list(benchmark(extractor.extract, texts[0], attributes)) == attributes
    else:
        assert len(benchmark(lambda: list(extractor.extract_many(texts, attributes)))) == len(texts)


def test_tokenising(benchmark, stages, texts):
    reader = stages[0].reader
    assert all(benchmark(lambda: [reader.prepare_attributes(text, ()).windows for text in texts]))


def test_graph(benchmark, stages):
    _, runs, batch = stages
    outputs = benchmark(lambda: [run() for run in runs])
    assert len(outputs) >= len(batch.outputs)


def test_decoding(benchmark, stages):
    engine, _, batch = stages
    assert any(any(result.best().values()) for result in benchmark(engine.finish, batch, engine.decoding))

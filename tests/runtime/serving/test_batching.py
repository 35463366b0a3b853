import threading

import pytest

from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import EXTRACT, JobMaker
from runtime.serving.batching import Batcher, Overloaded


class Watched(Engine):
    """The real engine, which waits to be let go, notes its runs, and breaks on one text."""

    def __init__(self, engine):
        super().__init__(engine.assets, engine.sessions, engine.decoding)
        self.started, self.go, self.runs = threading.Event(), threading.Event(), []

    def run(self, jobs, task):
        self.started.set()
        self.go.wait()
        self.runs.append([job.text for job in jobs])
        if "poison" in self.runs[-1]:
            raise RuntimeError
        return super().run(jobs, task)


def test_waiting_requests_share_a_run_and_only_the_one_at_fault_fails(engine):
    engine = Watched(engine)
    batcher = Batcher(engine, 1, 80)

    def submit(text):
        return batcher.submit([JobMaker(engine.assets.schema).product(text, ["Color"])], EXTRACT)[0]

    submit("first")
    engine.started.wait()
    navy, poison, red, _ = map(submit, ["Loafer, Navy", "poison", "Loafer, Red", "x"])
    with pytest.raises(Overloaded):
        submit("one too many")
    engine.go.set()
    assert [future.result()[0].best()["Color"].text for future in (navy, red)] == ["Navy", "Red"]
    assert isinstance(poison.exception(), RuntimeError)
    assert engine.runs[1] == ["Loafer, Navy", "poison", "Loafer, Red", "x"]
    batcher.close()

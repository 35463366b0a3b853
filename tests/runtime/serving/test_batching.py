import threading
from concurrent.futures import wait

import pytest

from runtime.pausing import on_pause
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import EXTRACT, JobMaker
from runtime.serving.batching import Batcher, Overloaded, TooMuchWork
from runtime.serving.work import NEW_NAME

SECONDS = 60
"""Only a test that fails waits this long."""
LONG = "Navy loafer " * 3_000
MEDIUM = "Red loafer " * 230
"""Too heavy for the thread of small requests, and two fit in one slice."""


class Watched(Engine):
    """The real engine, which notes its runs, holds those that have a text with "hold", and breaks on "poison"."""

    def __init__(self, engine):
        super().__init__(engine.assets, engine.sessions, engine.decoding)
        self.held, self.go = threading.Semaphore(0), threading.Event()
        self.runs, self.finished, self.pauses = [], [], 0

    def run(self, jobs, task):
        self.runs.append(names := [job.text.split()[0] for job in jobs])
        if "hold" in names:
            go = self.go
            self.held.release()
            assert go.wait(SECONDS)
        if "poison" in names:
            raise RuntimeError
        hook = on_pause.get()

        def counted():
            hook()
            self.pauses += 1

        on_pause.set(counted)
        results = super().run(jobs, task)
        self.finished += names
        return results


class Queue:
    """A batcher whose one worker is held on a long text."""

    def __init__(self, engine, max_work=1_000_000):
        self.engine = Watched(engine)
        self.batcher = Batcher(self.engine, 1, max_work)
        [self.long] = self.submit(f"hold {LONG}")
        assert self.engine.held.acquire(timeout=SECONDS)

    def submit(self, *texts, attributes=("Color",)):
        maker = JobMaker(self.engine.assets.schema)
        return self.batcher.submit([maker.product(text, attributes) for text in texts], EXTRACT)

    def finish(self, *futures):
        self.engine.go.set()
        assert not wait(futures, SECONDS).not_done

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.long.cancel()
        self.engine.go.set()
        self.batcher.close()


def color(future):
    return future.result(SECONDS)[0].best()["Color"].text


def test_waiting_requests_share_a_run_the_smallest_first_and_only_the_one_at_fault_fails(engine):
    with Queue(engine) as queue:
        # The worker stays held on the first event, and the thread of small requests is let go by the second.
        worker, queue.engine.go = queue.engine.go, threading.Event()
        queue.submit("hold")
        assert queue.engine.held.acquire(timeout=SECONDS)
        [navy], [poison], [red] = map(queue.submit, ["Loafer, Navy", "poison", "Red Loafer"])
        queue.finish(navy, poison, red)
        queue.long.cancel()
        worker.set()
        assert (color(navy), color(red)) == ("Navy", "Red")
        assert isinstance(poison.exception(), RuntimeError)
        assert queue.engine.runs[2] == ["poison", "Red", "Loafer,"]


def test_a_small_request_is_served_while_every_worker_is_busy_and_the_queue_is_full(engine):
    with Queue(engine, max_work=40_000) as queue:
        assert queue.batcher.has_room
        queue.submit(MEDIUM, MEDIUM)
        assert not queue.batcher.has_room
        with pytest.raises(Overloaded):
            queue.submit(MEDIUM)
        assert color(*queue.submit("Loafer, Navy")) == "Navy"
        assert queue.engine.finished == ["Loafer,"]


def test_a_long_text_pauses_for_a_lighter_request_and_keeps_its_answer(engine, extractor):
    with Queue(engine) as queue:
        queue.finish(*queue.submit(MEDIUM), queue.long)
        assert queue.engine.finished == ["Red", "hold"]
        assert queue.long.result()[0].best() == extractor.extract(f"hold {LONG}", ["Color"])
        assert queue.batcher.queued_work == 0


def test_large_requests_take_turns(engine):
    with Queue(engine) as queue:
        queue.long.cancel()
        first, second = (queue.submit(*[f"{name} {MEDIUM}"] * count) for name, count in [("first", 9), ("second", 3)])
        queue.finish(*first, *second)
        assert [run[0] for run in queue.engine.runs[1:]] == ["first", "second", "first", "first"]


def test_work_that_nobody_waits_for_is_dropped_whether_it_is_waiting_or_running(engine):
    with Queue(engine) as queue:
        running = queue.batcher.queued_work
        for future in queue.submit(*[MEDIUM] * 9):
            assert future.cancel()
        assert queue.batcher.queued_work == running
        assert queue.long.cancel()
        # No pause could take it, as it is too heavy, so it runs once the first has stopped.
        [last] = queue.submit(f"poison {LONG}")
        queue.finish(last)
        assert (queue.engine.runs, queue.engine.pauses) == ([["hold"], ["poison"]], 0)
        assert queue.batcher.queued_work == 0


def test_a_new_name_is_charged_once_and_a_trained_one_is_not(engine):
    names = [f"Name {number}" for number in range(500)]
    with Queue(engine, max_work=50_000) as queue:
        with pytest.raises(TooMuchWork):
            queue.submit("a", attributes=names)
        charged = []
        for attributes in (["Color"], ["Shade"]):
            before = queue.batcher.queued_work
            queue.submit(MEDIUM, MEDIUM, attributes=attributes)
            charged.append(queue.batcher.queued_work - before)
        assert charged[1] - charged[0] == NEW_NAME + len("Shade")

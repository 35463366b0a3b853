"""Dynamic batching: large requests are served in slices, by turns, and small ones share a model run."""

import threading
from bisect import insort
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from runtime.errors import AveError
from runtime.pausing import on_pause
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import Job, Result, Task
from runtime.serving.work import job_weights

# On the CPU a stream's chunk would keep other requests waiting too long.
_CPU_CHUNK = 6_000
# Both are shares of a chunk. Below the second, waking another thread costs more than it saves.
_SMALL_REQUEST = 1 / 3
_SMALLEST_SLICE = 1 / 16
# A long text pauses for slices of up to this share of its own weight, which also bounds how deep pauses nest.
_MUCH_LIGHTER = 1 / 4


class TooMuchWork(AveError):
    """The request is over a limit, so a retry would fail too."""


class Overloaded(AveError):
    """The queue is full, so the client should retry later."""


@dataclass(eq=False)
class _Slice:
    task: Task
    request_weight: int
    jobs: list[Job] = field(default_factory=list)
    weight: int = 0
    turn: int = 0
    result: Future[list[Result]] = field(default_factory=Future)
    """It stays pending while the slice runs, so that it can be cancelled until the end."""


class Batcher:
    """`threads` workers serve the requests in rotation. One more serves small requests alone, the smallest first."""

    def __init__(self, engine: Engine, threads: int, max_work: int) -> None:
        self._engine = engine
        self._threads = threads
        self._max_work = max_work
        self._chunk = _CPU_CHUNK if engine.sessions.device == "cpu" else engine.sessions.chunk_weight
        self._small = _SMALL_REQUEST * self._chunk
        self._waiting: list[_Slice] = []
        self._turn = 0
        self._lock = threading.Lock()
        self._any_work, self._small_work = threading.Condition(self._lock), threading.Condition(self._lock)
        self._closed = False
        self.queued_work = 0
        """The weight of the slices that are waiting or running."""
        takes = [self._take_next] * threads + [self._take_small]
        self._workers = [threading.Thread(target=self._work, args=[take], name="ave", daemon=True) for take in takes]
        for worker in self._workers:
            worker.start()

    @property
    def has_room(self) -> bool:
        """Whether a request of any legal size would be queued. A small one always is."""
        return self.queued_work < self._max_work

    def submit(self, jobs: Sequence[Job], task: Task) -> list[Future[list[Result]]]:
        """Queue the jobs in slices, and return a future for each, in order. Cancelling one drops its work.

        If one job is bad, none is queued.
        """
        weights = job_weights(self._engine, jobs)
        if (total := sum(weights)) > self._max_work:
            raise TooMuchWork(
                f"The request is {total / self._max_work:.1f} times the work that one may be. Send fewer or shorter "
                "texts, or ask for fewer attributes."
            )
        size = min(max(total / self._threads, _SMALLEST_SLICE * self._chunk), self._chunk)
        slices: list[_Slice] = []
        for job, weight in zip(jobs, weights, strict=True):
            if not slices or slices[-1].weight >= size:
                slices.append(_Slice(task, total))
                slices[-1].result.add_done_callback(partial(self._drop_if_cancelled, slices[-1]))
            slices[-1].jobs.append(job)
            slices[-1].weight += weight
        with self._lock:
            if total > self._small and not self.has_room:
                raise Overloaded("The queue is full. Try again shortly.")
            for index, own in enumerate(slices):
                own.turn = self._turn + 1 + index // self._threads
                insort(self._waiting, own, key=lambda other: other.turn)
            self.queued_work += total
            self._any_work.notify(len(slices))
            if total <= self._small:
                self._small_work.notify()
        return [own.result for own in slices]

    def close(self) -> None:
        """Wait for the queue to empty. A worker that is inside ONNX Runtime when Python exits aborts the process."""
        with self._lock:
            self._closed = True
            self._any_work.notify_all()
            self._small_work.notify_all()
        for worker in self._workers:
            worker.join()

    def _drop_if_cancelled(self, own: _Slice, result: Future[list[Result]]) -> None:
        if result.cancelled():
            with self._lock, suppress(ValueError):  # A slice that is running stops at its next pause.
                self._waiting.remove(own)
                self.queued_work -= own.weight

    def _work(self, take: Callable[[], list[_Slice]]) -> None:
        while slices := take():
            self._run(slices)

    def _take_next(self) -> list[_Slice]:
        """Take this thread's share of the waiting slices. A batch is never delayed to let more requests arrive."""
        with self._any_work:
            self._any_work.wait_for(lambda: self._waiting or self._closed)
            taken = self._take(self._waiting, min(self._chunk, _weight(self._waiting) / self._threads))
            self._turn = max([self._turn, *(own.turn for own in taken)])
            return taken

    def _take_small(self) -> list[_Slice]:
        def small() -> list[_Slice]:
            return [own for own in self._waiting if own.request_weight <= self._small]

        with self._small_work:
            self._small_work.wait_for(lambda: small() or self._closed)
            return self._take(sorted(small(), key=lambda own: own.request_weight), self._small)

    def _take(self, candidates: Sequence[_Slice], room: float) -> list[_Slice]:
        """The first candidate, and those after it that can share its run."""
        taken: list[_Slice] = []
        for own in candidates:
            if taken and (own.task != taken[0].task or own.weight > room):
                break
            taken.append(own)
            room -= own.weight
        for own in taken:
            self._waiting.remove(own)
        return taken

    def _pause(self, running: Sequence[_Slice], weight: int) -> None:
        """A text that is too long for one slice cannot be cut, so it pauses here for lighter work."""
        if all(own.result.cancelled() for own in running):
            raise CancelledError
        if weight > 2 * self._chunk:
            with self._lock:
                taken = self._take([own for own in self._waiting if own.weight <= _MUCH_LIGHTER * weight], self._chunk)
            if taken:
                self._run(taken)

    def _run(self, slices: list[_Slice]) -> None:
        outcomes = self._outcomes(slices)
        with self._lock:
            self.queued_work -= _weight(slices)
        for own, outcome in zip(slices, outcomes, strict=True):
            if not own.result.set_running_or_notify_cancel():
                continue
            if isinstance(outcome, Exception):
                own.result.set_exception(outcome)
            else:
                own.result.set_result(outcome)

    def _outcomes(self, slices: list[_Slice]) -> list[list[Result] | Exception]:
        token = on_pause.set(partial(self._pause, slices, _weight(slices)))
        try:
            found = iter(self._engine.run([job for own in slices for job in own.jobs], slices[0].task))
        except Exception as error:
            if len(slices) == 1 or isinstance(error, CancelledError):
                return [error] * len(slices)
            # Retry each slice alone, so that only the one that caused the error fails.
            return [outcome for own in slices for outcome in self._outcomes([own])]
        finally:
            on_pause.reset(token)
        return [[next(found) for _ in own.jobs] for own in slices]


def _weight(slices: Iterable[_Slice]) -> int:
    return sum(own.weight for own in slices)

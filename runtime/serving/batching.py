"""Dynamic batching: large requests are split among the worker threads, and small ones share a model run."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from runtime.errors import AveError
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import Job, Result, Task

# A request is not split into pieces below this share of a chunk, because waking a thread would cost more.
_SMALLEST_PIECE = 1 / 16


class TooMuchWork(AveError):
    """The request is over a limit, so a retry would fail too."""


class Overloaded(AveError):
    """The queue is full, so the client should retry later."""


@dataclass
class _Piece:
    task: Task
    jobs: list[Job] = field(default_factory=list)
    weight: int = 0
    result: Future[list[Result]] = field(default_factory=Future)


class Batcher:
    def __init__(self, engine: Engine, threads: int, max_work: int) -> None:
        self._engine = engine
        self._max_work = max_work
        self._waiting: deque[_Piece] = deque()
        self._change = threading.Condition()
        self._closed = False
        self.queued_work = 0
        self._workers = [threading.Thread(target=self._work, name="ave", daemon=True) for _ in range(threads)]
        for worker in self._workers:
            worker.start()

    def submit(self, jobs: Sequence[Job], task: Task) -> list[Future[list[Result]]]:
        """Queue the jobs in pieces, and return a future for each piece, in order. If one job is bad, none is queued."""
        weights = [self._engine.weight(job) for job in jobs]
        if (total := sum(weights)) > self._max_work:
            raise TooMuchWork(
                f"The request is {total / self._max_work:.1f} times the work that one may be. Send fewer or shorter "
                "texts, or ask for fewer attributes."
            )
        chunk = self._engine.sessions.chunk_weight
        size = min(max(total / len(self._workers), _SMALLEST_PIECE * chunk), chunk)
        pieces: list[_Piece] = []
        for job, weight in zip(jobs, weights, strict=True):
            if not pieces or pieces[-1].weight >= size:
                pieces.append(_Piece(task))
            pieces[-1].jobs.append(job)
            pieces[-1].weight += weight
        with self._change:
            if self.queued_work >= self._max_work:
                raise Overloaded("The queue is full. Try again shortly.")
            self._waiting += pieces
            self.queued_work += total
            self._change.notify(len(pieces))
        return [piece.result for piece in pieces]

    def close(self) -> None:
        """The workers end once the queue is empty."""
        with self._change:
            self._closed = True
            self._change.notify_all()

    def _work(self) -> None:
        while pieces := self._take():
            self._run([piece for piece in pieces if piece.result.set_running_or_notify_cancel()])

    def _take(self) -> list[_Piece]:
        """Take this thread's share of the queued pieces. A batch is never delayed to let more requests arrive."""
        with self._change:
            self._change.wait_for(lambda: self._waiting or self._closed)
            room = min(self._engine.sessions.chunk_weight, self.queued_work / len(self._workers))
            taken: list[_Piece] = []
            while self._waiting and (
                not taken or (self._waiting[0].task == taken[0].task and self._waiting[0].weight <= room)
            ):
                taken.append(self._waiting.popleft())
                room -= taken[-1].weight
                self.queued_work -= taken[-1].weight
            return taken

    def _run(self, pieces: list[_Piece]) -> None:
        if not pieces:
            return
        try:
            found = iter(self._engine.run([job for piece in pieces for job in piece.jobs], pieces[0].task))
        except Exception as error:
            if len(pieces) == 1:
                pieces[0].result.set_exception(error)
            else:  # Retry each piece alone, so that only the one that caused the error fails.
                for piece in pieces:
                    self._run([piece])
            return
        for piece in pieces:
            piece.result.set_result([next(found) for _ in piece.jobs])

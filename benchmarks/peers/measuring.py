"""How every system is timed, in a process of its own. It needs the standard library alone."""

import math
import multiprocessing
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median
from typing import Any, TypeAlias

Predict: TypeAlias = Callable[[Sequence[Any], int], list[Any]]
"""Gives the answers of some items, at a batch size."""
_SINGLE_SECONDS, _TRIAL_SECONDS = 1.5, 0.6
_CHUNKS_A_PROCESS = 4
_in_this_process: list[Predict] = []


def seconds_of(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


class System(ABC):
    setting = ""
    """What `prepare` chose."""

    @abstractmethod
    def many(self, items: Sequence[Any]) -> list[Any]:
        """The answers of a stream, on every core."""

    def one(self, item: Any) -> Any:
        return self.many([item])

    def prepare(self, items: list[Any]) -> dict[str, Any]:
        """Takes the items that it will be timed on, and gives their answers. That fills the caches too."""
        self.items, started = items, time.perf_counter()
        answers = self.many(items)
        self._rate = len(items) / (time.perf_counter() - started)
        return {"answers": answers, "setting": self.setting}

    def stream(self, seconds: float) -> list[Any]:
        """As many whole passes over the items as take about that long."""
        return self.items * max(round(seconds * self._rate / len(self.items)), 1)

    def turn(self, seconds: float) -> float:
        """Items a second."""
        stream = self.stream(seconds)
        self._rate = len(stream) / seconds_of(self.many, stream)
        return self._rate

    def details(self) -> dict[str, float]:
        """The median and the 99th percentile of single calls in milliseconds, and this process's peak memory."""
        times: list[float] = []
        while len(times) < 20 or sum(times) < 1000 * _SINGLE_SECONDS:
            times.append(1000 * seconds_of(self.one, self.items[len(times) % len(self.items)]))
        # getrusage would also count the process that started this one.
        peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6
        return {"median": median(times), "p99": sorted(times)[int(0.99 * len(times))], "megabytes": peak}


class Peer(System):
    """Runs at its best batch size, in one process with every core or in a process for each core, whichever is faster.

    The processes send back only the answers. spaCy's own `n_process` sends whole documents, which is slower.
    """

    batch_sizes: Sequence[int] = (1, 8, 32)
    has_threads = True

    def __init__(self, model: str, cores: int) -> None:
        self.model, self._cores = model, cores
        self._ways: dict[str, Predict] = {}
        if cores > 1:
            # The processes are forked before the model here starts its threads.
            context = multiprocessing.get_context("fork")
            self._pool = ProcessPoolExecutor(cores, context, lambda: _in_this_process.append(self.load(1)))
            self._pool.submit(int).result()
            self._ways[f"{cores} processes"] = self._in_processes
        self._here = self.load(cores)
        if self.has_threads or cores == 1:
            self._ways["1 process"] = self._here
        self._predict, self._batch_size = self._here, 1

    @abstractmethod
    def load(self, threads: int) -> Predict: ...

    def many(self, items: Sequence[Any]) -> list[Any]:
        return self._predict(items, self._batch_size)

    def one(self, item: Any) -> Any:
        return self._here([item], self._batch_size)

    def prepare(self, items: list[Any]) -> dict[str, Any]:
        def spread(count: float) -> list[Any]:
            size = math.ceil(count / self._cores) * self._cores
            return [items[number * len(items) // size] for number in range(size)]

        for predict in self._ways.values():
            predict(few := spread(8), 1)
        some = spread(_TRIAL_SECONDS * len(few) * self._cores / seconds_of(self._here, few, self.batch_sizes[-1]))
        trials = [(way, size) for way in self._ways for size in self.batch_sizes]
        way, self._batch_size = min(trials, key=lambda trial: seconds_of(self._ways[trial[0]], some, trial[1]))
        self._predict, self.setting = self._ways[way], f"{way}, batch {self._batch_size}"
        return super().prepare(items)

    def _in_processes(self, items: Sequence[Any], batch_size: int) -> list[Any]:
        rounds = min(_CHUNKS_A_PROCESS, math.ceil(len(items) / self._cores / batch_size))
        size = math.ceil(len(items) / self._cores / rounds)
        chunks = [items[start : start + size] for start in range(0, len(items), size)]
        return list(chain.from_iterable(self._pool.map(partial(_predict, batch_size=batch_size), chunks)))


def _predict(items: Sequence[Any], batch_size: int) -> list[Any]:
    return _in_this_process[0](items, batch_size)

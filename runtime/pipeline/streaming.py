"""Working through a stream on several threads, lazily and in order."""

import contextlib
import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import repeat
from pathlib import Path
from typing import TypeVar

from runtime.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])


def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, by its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with contextlib.suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / name).read_text() for name in names).split())
            if quota > 0:
                return min(cores, math.ceil(quota / period))
    return cores


def map_chunks(
    work: Callable[[list[_Item]], list[_Result]],
    items: Iterable[_Item],
    weight: Callable[[_Item], int],
    budget: int,
    threads: int,
) -> Iterator[_Result]:
    """Apply `work` to chunks that weigh up to about `budget`, at most two for each thread ahead of the consumer.

    If `items` raises, the results of the items before it come first. The threads end with the stream.
    """
    pending: deque[Future[list[_Result]]] = deque()
    pool, process = ThreadPoolExecutor(threads, thread_name_prefix="ave"), os.getpid()

    def oldest() -> Iterator[_Result]:
        yield from pending.popleft().result()
        if os.getpid() != process:
            raise InputError("A stream does not continue after a fork, as its threads stay behind. Start a new one.")

    try:
        for chunk in _chunks(items, weight, _budgets(budget, threads)):
            if isinstance(chunk, Exception):
                pending.append(Future())
                pending[-1].set_exception(chunk)
            else:
                pending.append(pool.submit(work, chunk))
            while pending and (len(pending) > 2 * threads or pending[0].done()):
                yield from oldest()
        while pending:
            yield from oldest()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _budgets(budget: int, threads: int) -> Iterator[int]:
    """The first chunks are small, so that a short stream has work for every thread and a first result soon."""
    for share in (16, 8, 8, 4, 4, 2):
        yield from repeat(budget // share, threads)
    yield from repeat(budget)


def _chunks(
    items: Iterable[_Item], weight: Callable[[_Item], int], budgets: Iterator[int]
) -> Iterator[list[_Item] | Exception]:
    chunk: list[_Item] = []
    load, budget = 0, next(budgets)
    try:
        for item in items:
            load += weight(item)
            chunk.append(item)
            if load >= budget:
                yield chunk
                chunk, load, budget = [], 0, next(budgets)
    except Exception as error:
        yield chunk
        yield error
    else:
        yield chunk

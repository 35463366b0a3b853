"""Timing several systems by turns, so that a machine's changing speed changes all their rates alike."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from statistics import median
from typing import Any, TypeAlias

from benchmarks.peers.launching import Worker

Figures: TypeAlias = dict[str, Any]
ROUNDS, SECONDS = 5, 1.0


def take_turns(
    names: Iterable[str],
    start: Callable[[str], tuple[Worker, list[Any]]],
    rounds: int = ROUNDS,
    seconds: float = SECONDS,
) -> dict[str, Figures]:
    """Each system's answers, setting, median rate and single calls. `start` gives its process and its items."""
    with ExitStack() as stack:
        workers, systems = {}, {}
        for name in names:
            worker, items = start(name)
            workers[name] = stack.enter_context(worker)
            systems[name] = worker.call("prepare", items)
        rates = [{name: worker.call("turn", seconds) for name, worker in workers.items()} for _ in range(rounds)]
        for name, worker in workers.items():
            own = [each[name] for each in rates]
            systems[name] |= {"per_second": median(own), "spread": 100 * (max(own) - min(own)) / median(own)}
            systems[name] |= worker.call("details")
    return systems

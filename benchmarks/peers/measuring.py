"""How every system is timed, in a process of its own. It needs the standard library alone."""

import json
import re
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

SECONDS = 6
_SINGLE_SECONDS = 3


def rate(work: Callable[[Sequence[Any]], Any], items: Sequence[Any], seconds: float = SECONDS) -> tuple[float, Any]:
    """Items a second, as the median of as many passes as fit in the time, and the last pass's result."""
    times: list[float] = []
    while sum(times) < seconds / 2 or sum(times) + times[-1] < seconds:
        started = time.perf_counter()
        result = work(items)
        times.append(time.perf_counter() - started)
    return len(items) / median(times), result


def latencies(one: Callable[[Any], Any], items: Sequence[Any]) -> dict[str, float]:
    """The median and the 99th percentile of single calls, in milliseconds."""
    times: list[float] = []
    deadline = time.perf_counter() + _SINGLE_SECONDS
    while len(times) < 20 or time.perf_counter() < deadline:
        started = time.perf_counter()
        one(items[len(times) % len(items)])
        times.append(1000 * (time.perf_counter() - started))
    return {"median": median(times), "p99": sorted(times)[int(0.99 * len(times))]}


def peak_megabytes() -> float:
    # getrusage would also count the process that started this one.
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def serve(measure: Callable[..., dict[str, Any]]) -> None:
    """Read the arguments from one JSON file, and write the figures to another."""
    figures = measure(**json.loads(Path(sys.argv[1]).read_bytes()))
    Path(sys.argv[2]).write_text(json.dumps(figures | {"megabytes": peak_megabytes()}))

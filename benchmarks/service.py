"""ave-serve under load on loopback. The clients share the machine's cores with the server."""

import argparse
import asyncio
import json
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import count, cycle
from pathlib import Path
from statistics import median

import psutil

from benchmarks.peers.measuring import rate
from benchmarks.public_sets import read_set
from runtime import Extractor
from runtime.serving import limits
from runtime.serving.replies import reply
from runtime.tabulating import Rows, format_table

CLIENTS = 32
_OVERLOAD = 10
_MOST_CONNECTIONS = 900
_HEAD = b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


@dataclass
class Load:
    port: int
    exchanges: list[tuple[bytes, bytes]]
    """Each request, and the body that the library's answers make."""
    statuses: Counter[int] = field(default_factory=Counter)
    wrong: int = 0
    seconds: list[float] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._next = cycle(self.exchanges)
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def call(self) -> None:
        """Bare HTTP, since a client library would take a tenth of the cores."""
        reader, writer = self._idle.pop(0) if self._idle else await asyncio.open_connection("127.0.0.1", self.port)
        (request, expected), started = next(self._next), time.perf_counter()
        writer.write(request)
        try:
            head = await reader.readuntil(b"\r\n\r\n")
        except asyncio.CancelledError:
            writer.close()
            raise
        body = await reader.readexactly(int(head.partition(b"content-length: ")[2].partition(b"\r")[0]))
        self.statuses[status := int(head[9:12])] += 1
        if status == 200:
            self.wrong += body != expected
            self.seconds.append(time.perf_counter() - started)
        self._idle.append((reader, writer))

    async def closed_loop(self, clients: int, seconds: float) -> None:
        """Each client sends its next request when it has an answer."""
        deadline = time.monotonic() + seconds

        async def client() -> None:
            while time.monotonic() < deadline:
                await self.call()

        await asyncio.gather(*(client() for _ in range(clients)))

    async def open_loop(self, per_second: float, seconds: float) -> None:
        """Requests come on time, whatever became of the earlier ones."""
        started, room = time.monotonic(), asyncio.Semaphore(_MOST_CONNECTIONS)
        async with asyncio.TaskGroup() as calls:
            for number in count():
                if number > per_second * seconds:
                    break
                await asyncio.sleep(started + number / per_second - time.monotonic())
                await room.acquire()
                calls.create_task(self.call()).add_done_callback(lambda _: room.release())


def exchanges(extractor: Extractor, items: list[tuple[str, str]], size: int) -> list[tuple[bytes, bytes]]:
    made = []
    for first in range(0, len(items) - size + 1, size):
        texts, categories = zip(*items[first : first + size], strict=True)
        body = json.dumps({"texts": texts, "categories": categories}).encode()
        results = [extractor.extract(text, category=name) for text, name in zip(texts, categories, strict=True)]
        made.append((_HEAD % len(body) + body, bytes(reply({"results": results}).body)))
    return made


def small_behind_large(port: int, pid: int, small: tuple[bytes, bytes], seconds: float) -> Rows:
    """How long one short text takes while large requests of each kind are served, and how soon those are dropped.

    The CPU time is the server's, on all its threads, so other programs on the machine do not lengthen it.
    """
    names, clock = [f"Name {number}" for number in range(limits.ATTRIBUTES)], partial(_cpu_seconds, pid)
    kinds = {
        "nothing": ({}, 0),
        "2 of 100 KB, with 1,000 new names": ({"text": "Navy loafer " * 8_000, "attributes": names}, 2),
        "2 of 900 KB": ({"text": "Navy loafer " * 75_000, "attributes": ["Brand"]}, 2),
        "60 of 256 titles": ({"texts": ["Navy loafer with a leather sole, size 9"] * 256}, 60),
    }

    async def measure(body: bytes, clients: int) -> list[float]:
        load = Load(port, [(_HEAD % len(body) + body, b"")])
        large = asyncio.create_task(load.closed_loop(clients, 2 * seconds))
        probe, costs, deadline = Load(port, [small]), [], time.monotonic() + seconds
        while time.monotonic() < deadline:
            await asyncio.sleep(0.02)
            started = clock()
            await probe.call()
            costs.append(1000 * (clock() - started))
        assert (probe.statuses.keys(), probe.wrong) == ({200}, 0)
        large.cancel()
        await asyncio.gather(large, return_exceptions=True)
        left = clock()
        await asyncio.sleep(2)
        return [1000 * median(probe.seconds), median(costs), max(costs), 1000 * (clock() - left)]

    return [[name, *asyncio.run(measure(json.dumps(body).encode(), count))] for name, (body, count) in kinds.items()]


def _cpu_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained on oa-mine")
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--seconds", type=float, default=120, help="of the main load; the others take an eighth")
    given = parser.parse_args()

    items = [(product.text, product.category) for product in read_set(given.data, "oa-mine", "test")][:480]
    extractor, short = Extractor.load(given.model), given.seconds / 8
    large, small = exchanges(extractor, items, 32), exchanges(extractor, items, 1)

    def library() -> float:
        return rate(
            lambda some: list(extractor.extract_many([t for t, _ in some], categories=[c for _, c in some])), items * 4
        )[0]

    line = [Path(sys.executable).with_name("ave-serve"), given.model, "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            port, rows = int(process.stderr.readline().rpartition(":")[2]), []

            def measure(name: str, sent: list[tuple[bytes, bytes]], loop: str, *arguments: float) -> float:
                load, started = Load(port, sent), time.perf_counter()
                asyncio.run(getattr(load, loop)(*arguments))
                served = load.statuses[200] * len(items) / len(sent) / (time.perf_counter() - started)
                others = load.statuses.total() - load.statuses[200] - load.statuses[503]
                megabytes = psutil.Process(process.pid).memory_info().rss / 1e6
                counts = [load.statuses[200], load.statuses[503], others, load.wrong]
                rows.append([name, *counts, served, 1000 * median(load.seconds), megabytes])
                return served

            before = library()
            served = measure(f"{CLIENTS} clients, 32 texts each", large, "closed_loop", CLIENTS, given.seconds)
            own = (before + library()) / 2
            measure(f"{CLIENTS} clients, 1 text each", small, "closed_loop", CLIENTS, short)
            measure("1 client, 1 text", small, "closed_loop", 1, short / 3)
            for again in ("", ", again"):
                measure(f"{_OVERLOAD} times the first load{again}", large, "open_loop", _OVERLOAD * served / 32, short)
            waits = small_behind_large(port, process.pid, small[0], short)
        finally:
            process.terminate()
    print(format_table(["", "200", "503", "other", "unlike the library", "texts/s", "median ms", "server MB"], rows))
    print(f"extract_many: {own:,.0f} texts/s. Requests of 32 texts reach {100 * served / own:.0f}% of that.\n")
    header = ["one title, beside requests", "median ms", "median CPU ms", "worst CPU ms", "CPU ms after those left"]
    print(format_table(header, waits))


if __name__ == "__main__":
    main()

"""ave-serve under load on loopback. The clients share the machine's cores with the server."""

import argparse
import asyncio
import json
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from itertools import count, cycle
from pathlib import Path
from statistics import median

import psutil

from benchmarks.peers.measuring import seconds_of
from benchmarks.public_sets import VALIDATE_HELP, read_test
from benchmarks.running import running_server
from runtime import Extractor
from runtime.serving import limits
from runtime.serving.replies import reply
from runtime.tabulating import Rows, format_table

CLIENTS = 32
_OVERLOAD, _PASSES = 10, 40
_MOST_CONNECTIONS = 900
_HEAD = b"POST /%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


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


def _request(content: object, route: str = "extract") -> bytes:
    body = json.dumps(content).encode()
    return _HEAD % (route.encode(), len(body)) + body


def exchanges(extractor: Extractor, items: list[tuple[str, str]], size: int) -> list[tuple[bytes, bytes]]:
    made = []
    for first in range(0, len(items) - size + 1, size):
        texts, categories = zip(*items[first : first + size], strict=True)
        request = _request({"texts": texts, "categories": categories})
        results = [extractor.extract(text, category=name) for text, name in zip(texts, categories, strict=True)]
        made.append((request, bytes(reply({"results": results}).body)))
    return made


def small_behind_large(port: int, pid: int, small: tuple[bytes, bytes], seconds: float) -> Rows:
    """How long one short text takes while large requests of each kind are served, and how soon those are dropped.

    The CPU time is the server's, on all its threads, so other programs on the machine do not lengthen it.
    """
    names, clock = [f"Name {number}" for number in range(limits.ATTRIBUTES)], partial(_cpu_seconds, pid)
    long, brand = "Navy loafer " * 75_000, {"attributes": ["Brand"]}
    kinds = {
        "nothing": (0, _request({})),
        "2 of 100 KB, with 1,000 new names": (2, _request({"text": long[:96_000], "attributes": names})),
        "2 of 900 KB": (2, _request({"text": long, **brand})),
        "2 of 900 KB, to fill": (2, _request({"text": long, **brand}, "fill")),
        "2 of 900 KB of HTML": (2, _request({"text": "<p>Navy <b>1 1/2</b></p>" * 37_000, **brand})),
        "2 of 900 KB with no space": (2, _request({"text": "a." * 450_000, **brand})),
        "60 of 256 titles": (60, _request({"texts": ["Navy loafer with a leather sole, size 9"] * 256})),
    }

    async def measure(clients: int, request: bytes) -> list[float]:
        load = Load(port, [(request, b"")])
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
        assert load.statuses.keys() <= {200, 503}
        left = clock()
        await asyncio.sleep(2)
        return [1000 * median(probe.seconds), median(costs), max(costs), 1000 * (clock() - left)]

    return [[name, *asyncio.run(measure(*kind))] for name, kind in kinds.items()]


def _cpu_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained on oa-mine")
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--seconds", type=float, default=120, help="of the main load; the others take an eighth")
    parser.add_argument("--validate", action="store_true", help=VALIDATE_HELP)
    given = parser.parse_args()

    products = read_test(given.data, "oa-mine", given.validate)
    items = [(product.text, product.category) for product in products[: len(products) // 32 * 32]]
    extractor, short = Extractor.load(given.model), given.seconds / 8
    large, small = exchanges(extractor, items, 32), exchanges(extractor, items, 1)

    def library() -> float:
        texts, categories = zip(*items * _PASSES, strict=True)
        return len(texts) / seconds_of(list, extractor.extract_many(texts, categories=categories))

    with running_server(given.model) as (pid, port):
        rows = []

        def measure(name: str, sent: list[tuple[bytes, bytes]], loop: str, *arguments: float) -> float:
            load, started = Load(port, sent), time.perf_counter()
            asyncio.run(getattr(load, loop)(*arguments))
            served = load.statuses[200] * len(items) / len(sent) / (time.perf_counter() - started)
            others = load.statuses.total() - load.statuses[200] - load.statuses[503]
            megabytes = psutil.Process(pid).memory_info().rss / 1e6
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
        waits = small_behind_large(port, pid, small[0], short)
    print(format_table(["", "200", "503", "other", "unlike the library", "texts/s", "median ms", "server MB"], rows))
    print(f"extract_many: {own:,.0f} texts/s. Requests of 32 texts reach {100 * served / own:.0f}% of that.\n")
    header = ["one title, beside requests", "median ms", "median CPU ms", "worst CPU ms", "CPU ms after those left"]
    print(format_table(header, waits))


if __name__ == "__main__":
    main()

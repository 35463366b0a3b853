"""How cost grows with known values, text length, rows and calls. Each table is from one run: read it as ratios."""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import chain, cycle, islice
from pathlib import Path
from random import Random

import psutil

from export.demo.sample import sample_products
from runtime import Extractor
from runtime.commands import extract
from runtime.pipeline.engine import Engine
from runtime.tabulating import format_table
from runtime.text.document import read_document

TITLES = [product.text for product in sample_products(2000, seed=5)]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least processor time of several runs."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def by_values(model: Path) -> str:
    """The values begin with the titles' own words, so the search cannot stop at once."""
    engine, random = Engine.load(model, "cpu", threads=1), Random(0)
    documents, words = list(map(read_document, TITLES)), " ".join(TITLES).split()
    attribute = engine.assets.schema.attributes[0]

    def measure(count: int) -> list[int | float]:
        values = [f"{random.choice(words)} {random.choice(words)} x{number}" for number in range(count)]
        started = time.process_time()
        taught = engine.with_values({attribute: values})
        adding = time.process_time() - started
        matching = seconds(lambda: list(map(taught.assets.knowledge.find_values, documents)), 9)
        whole = seconds(lambda: list(Extractor(taught).extract_many(TITLES[:500], [attribute])))
        return [count, adding, 1e6 * matching / len(TITLES), 1e6 * whole / 500]

    header = ["known values", "adding them, s", "matching, µs a title", "extract_many, µs a title"]
    return format_table(header, [measure(10_000), measure(1_000_000)])


def by_length(model: Path) -> str:
    extractor = Extractor.load(model, "cpu", threads=1)
    attributes, text = extractor.attributes[:10], " ".join(f"<p>{title} &amp; café</p>" for title in TITLES * 8)
    extractor.extract(TITLES[0], attributes)

    def measure(size: int) -> list[int | float]:
        return [size, 1e6 * seconds(lambda: extractor.extract(text[:size], attributes), 1) / size]

    return format_table(["characters of HTML", "µs a character"], list(map(measure, (10_000, 100_000, 1_000_000))))


def by_rows(model: Path) -> str:
    def measure(count: int) -> list[int | float]:
        with tempfile.TemporaryDirectory() as folder:
            _write_titles(Path(folder, "in.csv"), count)
            options = ["--out", "out.csv", "--review", "review.csv", "--attributes", "Brand,Color"]
            command = [Path(sys.executable).with_name("ave-extract"), model.resolve(), "in.csv", *options]
            _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
            assert status == 0
        return [count, usage.ru_maxrss / 1024]

    return format_table(["CSV rows", "peak MB"], [measure(100_000), measure(1_000_000)])


def by_calls(model: Path) -> str:
    """Single calls, each with a text and an attribute's name that no earlier one had."""
    extractor, rows = Extractor.load(model, "cpu"), []
    for number, title in enumerate(islice(cycle(TITLES), 1_000_000), 1):
        extractor.extract(f"{title[: number % 40]} x{number}", [f"name {number}"])
        if number in (10_000, 100_000, 500_000, 1_000_000):
            rows.append([number, psutil.Process().memory_info().rss / 1e6])
    return format_table(["calls", "resident MB"], rows)


def on_ray(model: Path) -> str:
    """The driver reads and writes every row, so its time for each bounds a whole cluster."""
    attributes = ",".join(Extractor.load(model, "cpu").attributes[:11])

    def measure(count: int) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            _write_titles(Path(folder, "in.csv"), count)
            wall, own = time.perf_counter(), time.process_time()
            options = ["--out", f"{folder}/out.csv", "--attributes", attributes, "--ray"]
            assert extract.main([str(model), f"{folder}/in.csv", *options]) == 0
            return time.perf_counter() - wall, time.process_time() - own

    rows = 40_000
    measure(1)
    (start, own_start), (wall, own) = measure(1), measure(rows)
    header = ["start, s", "rows/s after it", "rows for each second of the driver's own time"]
    return format_table(header, [[start, rows / (wall - start), rows / (own - own_start)]])


def _write_titles(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([f"{title} {number}"] for number, title in enumerate(islice(cycle(TITLES), count)))
        csv.writer(file).writerows(chain([["title"]], rows))


if __name__ == "__main__":
    measures = {"values": by_values, "length": by_length, "rows": by_rows, "calls": by_calls, "ray": on_ray}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("measure", choices=measures)
    given = parser.parse_args()
    print(measures[given.measure](given.model))

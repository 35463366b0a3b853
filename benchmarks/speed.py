"""Speed, F1 and memory beside the peers, for every attribute of the category of each `oa-mine` test product."""

import argparse
import csv
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.convert import write_native
from benchmarks.peers.launching import optimum_model, run_ours, run_peer
from benchmarks.peers.peer_models import trained_peer, untrained_peer
from benchmarks.public_sets import judge_all, read_set, read_training, with_nulls
from benchmarks.running import build_model, command, run_folder
from benchmarks.speed_plot import speed_plot
from runtime import DeviceError, Extractor
from runtime.catalogue.product import Product
from runtime.evaluation.scoring import micro
from runtime.pipeline.streaming import available_cores
from runtime.tabulating import format_table
from train.recipe import PRESETS

OURS = {"fast": (), "accurate": ("--preset", "accurate"), "pair": ("--reader", "pair", "--epochs", "1")}
FAST, ACCURATE, PAIR = "fast", "accurate", "our pair reader"
FLOOR, TRANSFORMERS, OPTIMUM, OPTIMUM_BASE = "bare encoder", "transformers", "Optimum int8", "Optimum int8, base size"
ONE_THREAD = "fast, one thread"
_ROUNDS, _PASSES = 3, 3
_CSV_ROWS = 100_000
_UNTRAINED_PRODUCTS = 80


class Bench:
    def __init__(self, data: Path, runs: Path) -> None:
        self._data, self._runs = data, runs
        self.test = read_set(data, "oa-mine", "test")
        full = with_nulls(self.test, read_training(data, "oa-mine"))
        self.items = [(product.text, product.category) for product in self.test]
        self.questions = [[(name, product.text) for name in product.labels] for product in full]

    def ours(self, name: str) -> Path:
        folder = run_folder(self._runs, "oa-mine", 0, "all", *OURS[name], 0)
        write_native(read_training(self._data, "oa-mine"), folder / "train.jsonl")
        return build_model(folder / "train.jsonl", folder, OURS[name])

    def peer(self) -> Path:
        return trained_peer(self._data, run_folder(self._runs, "peer"))

    def optimum(self, base_size: bool = False) -> Path:
        folder = run_folder(self._runs, "peer-base" if base_size else "peer")
        return optimum_model(untrained_peer(PRESETS["accurate"].encoder, folder) if base_size else self.peer(), folder)

    def scored(self, figures: dict[str, Any]) -> dict[str, Any]:
        answers = [
            found if isinstance(found, dict) else dict(zip((name for name, _ in asked), found, strict=True))
            for found, asked in zip(figures["answers"][: len(self.test)], self.questions, strict=True)
        ]
        return figures | {"f1": micro(judge_all(self.test, answers)).f1}


def on_cpu(bench: Bench) -> dict[str, dict[str, Any]]:
    fast, accurate, pair = map(bench.ours, OURS)
    peer, optimum, optimum_base = bench.peer(), bench.optimum(), bench.optimum(base_size=True)
    spread = len(bench.questions) // _UNTRAINED_PRODUCTS
    # These three are close to each other, so they take turns and each has the median of its rounds.
    stream = bench.items * _PASSES
    rounds = [
        {
            FAST: bench.scored(run_ours("extract", fast, stream)),
            FLOOR: run_ours("floor", fast, stream),
            ONE_THREAD: bench.scored(run_ours("extract", fast, stream, threads=1)),
        }
        for _ in range(_ROUNDS)
    ]
    systems = {
        **{
            name: {key: median(each[name][key] for each in rounds) for key in figures if key != "answers"}
            for name, figures in rounds[0].items()
        },
        OPTIMUM: bench.scored(run_peer("extract", "optimum", optimum, bench.questions)),
        TRANSFORMERS: bench.scored(run_peer("extract", "transformers", peer, bench.questions)),
        PAIR: bench.scored(run_ours("extract", pair, bench.items)),
        ACCURATE: bench.scored(run_ours("extract", accurate, bench.items)),
        OPTIMUM_BASE: run_peer("extract", "optimum", optimum_base, bench.questions[::spread]),
    }
    _print_systems(systems)
    ours, theirs = systems[FAST], systems[OPTIMUM]
    our_start = min(run_ours("start", fast, bench.items[:1])["seconds"] for _ in range(2))
    their_start = min(run_peer("start", "optimum", optimum, bench.questions[:1])["seconds"] for _ in range(2))
    size = sum(path.stat().st_size for path in fast.iterdir() if not path.name.startswith("cuda")) / 1e6
    command_rate, library_rate = _command_and_library(fast, bench.test)

    def times(one: str, other: str) -> float:
        return systems[one]["per_second"] / systems[other]["per_second"]

    ratios = [
        ["fast against Optimum int8, extract_many", times(FAST, OPTIMUM), "at least 12"],
        ["fast against the bare encoder", times(FAST, FLOOR), "at least 0.65"],
        ["fast against Optimum int8, one call", theirs["median"] / ours["median"], "at least 8"],
        ["fast, p99 against the median", ours["p99"] / ours["median"], "at most 2"],
        ["accurate against Optimum int8, base size", times(ACCURATE, OPTIMUM_BASE), "at least 12"],
        [f"ave-extract ({command_rate:,.0f} rows/s) against extract_many", command_rate / library_rate, "at least 0.9"],
        [f"{available_cores()} cores against one", times(FAST, ONE_THREAD), "at least 1.8 for two"],
        [f"start ({our_start:.2f} s) against Optimum's", our_start / their_start, "at most 0.2"],
        ["peak memory of fast, MB", ours["megabytes"], "at most 200"],
        ["CPU part of its folder, MB", size, "at most 30"],
    ]
    print("\n" + format_table(["", "measured", "goal"], ratios))
    return systems


def on_cuda(bench: Bench) -> dict[str, dict[str, Any]]:
    fast = bench.ours("fast")
    # A GPU needs more than one chunk of work to show its rate.
    many = bench.items * 40
    systems = {
        FAST: bench.scored(run_ours("extract", fast, many, device="cuda")),
        FLOOR: run_ours("floor", fast, many, device="cuda"),
        "transformers fp16": bench.scored(
            run_peer("extract", "transformers", bench.peer(), bench.questions, device="cuda")
        ),
    }
    _print_systems(systems)
    return systems


def _command_and_library(model: Path, products: list[Product]) -> tuple[float, float]:
    """Rows a second of ave-extract from CSV to CSV, start included, and of extract_many just before and after it."""
    extractor = Extractor.load(model, "cpu")
    rows = [(product.text, product.category) for product in islice(cycle(products), _CSV_ROWS)]

    def library() -> float:
        some, started = rows[: _CSV_ROWS // 8], time.perf_counter()
        sum(1 for _ in extractor.extract_many([text for text, _ in some], categories=[name for _, name in some]))
        return len(some) / (time.perf_counter() - started)

    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "in.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("title", "category"), *rows])
        before, started = library(), time.perf_counter()
        command(
            "ave-extract",
            model,
            Path(folder, "in.csv"),
            "--out",
            Path(folder, "out.csv"),
            "--device",
            "cpu",
            quiet=True,
        )
        return _CSV_ROWS / (time.perf_counter() - started), (before + library()) / 2


def _print_systems(systems: dict[str, dict[str, Any]]) -> None:
    columns = {
        "per_second": "products/s",
        "f1": "F1",
        "median": "one call, ms",
        "p99": "p99",
        "megabytes": "peak MB",
        "batch_size": "batch",
    }
    rows = [[name, *(figures.get(key, "") for key in columns)] for name, figures in systems.items()]
    print(format_table(["", *columns.values()], rows), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where models are kept (default: runs)")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="draw F1 against speed")
    given = parser.parse_args()
    bench = Bench(given.data, given.runs)
    try:
        Extractor.load(bench.ours("fast"), given.device)
    except DeviceError as error:
        sys.exit(f"Skipped: {error}")
    systems = on_cpu(bench) if given.device == "cpu" else on_cuda(bench)
    if given.plot:
        points = {name: (it["per_second"], it["f1"]) for name, it in systems.items() if "f1" in it and "," not in name}
        given.plot.write_text(speed_plot(points, ours={FAST, ACCURATE, PAIR}), encoding="utf-8")


if __name__ == "__main__":
    main()

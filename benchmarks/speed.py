"""Speed, F1 and memory beside the peers, on titles and on descriptions, for every attribute of a product's category."""

import argparse
import sys
from functools import partial
from pathlib import Path

from benchmarks.interfaces import time_interfaces
from benchmarks.peers.bench import (
    ACCURATE,
    BIO,
    FAST,
    FILL,
    FLOOR,
    ONE_THREAD,
    OPTIMUM,
    OPTIMUM_BASE,
    PAIR,
    RELEASE,
    SPACY,
    TRANSFORMERS,
    Bench,
)
from benchmarks.peers.launching import Worker
from benchmarks.peers.measuring import seconds_of
from benchmarks.peers.turns import ROUNDS, SECONDS, Figures, take_turns
from benchmarks.public_sets import VALIDATE_HELP
from benchmarks.speed_plot import speed_plot
from runtime import DeviceError, Extractor
from runtime.tabulating import Rows, format_table

TITLES = "oa-mine"
KINDS = {TITLES: "titles", "wdc-pave": "descriptions"}
CLOSE = (FAST, SPACY, FILL, RELEASE, BIO, ONE_THREAD, FLOOR)
SLOW = (ACCURATE, PAIR, OPTIMUM, TRANSFORMERS, OPTIMUM_BASE)
ON_CUDA = (FAST, FILL, FLOOR)
_GOALS = {
    (FAST, RELEASE): "at least 3",
    (FILL, RELEASE): "at least 3",
    (FAST, SPACY): "at least 1.25, then 2",
    (FILL, SPACY): "at least 1.25, then 2",
    (FAST, BIO): "",
    (FILL, BIO): "",
    (FAST, FLOOR): "at least 0.65",
    (FAST, ONE_THREAD): "at least 1.8 on two cores",
    (FAST, OPTIMUM): "at least 12",
    (ACCURATE, OPTIMUM_BASE): "at least 12",
}
_COLUMNS = {
    "per_second": "products/s",
    "f1": "F1",
    "spread": "range, %",
    "median": "one call, ms",
    "p99": "p99",
    "megabytes": "peak MB",
    "setting": "best with",
}
_LOCK_SECONDS = 2


def measure(bench: Bench, device: str, slow: bool, rounds: int) -> dict[str, Figures]:
    close, others = (CLOSE, SLOW) if device == "cpu" else (ON_CUDA, (TRANSFORMERS,))
    others = others if slow else ()
    # Nothing is timed beside a training run.
    for name in (*close, *others):
        bench.model(name)
    start = partial(bench.start, device=device)
    systems = take_turns(close, start, rounds, SECONDS)
    for name in others:
        systems |= take_turns([name], start, 1, 3 * SECONDS)
    return {
        name: it if name in (FLOOR, OPTIMUM_BASE) else it | {"f1": bench.f1(it["answers"])}
        for name, it in systems.items()
    }


def ratios(systems: dict[str, Figures]) -> Rows:
    return [
        [f"{one} against {other}", systems[one]["per_second"] / systems[other]["per_second"], goal]
        for (one, other), goal in _GOALS.items()
        if other in systems
    ]


def cpu_figures(bench: Bench, systems: dict[str, Figures]) -> Rows:
    fast, model = systems[FAST], bench.model()
    size = sum(path.stat().st_size for path in model.iterdir() if not path.name.startswith("cuda")) / 1e6
    rows = [
        [f"{FAST}, F1 less that of {RELEASE}", fast["f1"] - systems[RELEASE]["f1"], "at least -0.5"],
        ["Python's lock, extract_many, µs a product", _locked(model, "ours:Extracting", bench), "at most 50"],
        ["Python's lock, fill_many, µs a product", _locked(model, "ours:Filling", bench), "at most 50"],
        [f"{FAST}, p99 against the median", fast["p99"] / fast["median"], "at most 2"],
        [f"{FAST}, peak MB", fast["megabytes"], "at most 200"],
        ["CPU part of its folder, MB", size, "at most 30"],
    ]
    if OPTIMUM in systems:
        ours, theirs = (min(seconds_of(_first_answer, bench, name) for _ in range(2)) for name in (FAST, OPTIMUM))
        rows += [
            [f"{FAST} against {OPTIMUM}, one call", systems[OPTIMUM]["median"] / fast["median"], "at least 8"],
            [f"start ({ours:.2f} s) against Optimum's", ours / theirs, "at most 0.2"],
        ]
    return rows


def _locked(model: Path, maker: str, bench: Bench) -> float:
    with Worker(maker, model, "cpu", 1) as worker:
        worker.call("prepare", bench.items)
        per_second = worker.call("turn", SECONDS)
        return 1e6 * worker.call("locked_share", _LOCK_SECONDS) / per_second


def _first_answer(bench: Bench, name: str) -> None:
    worker, items = bench.start(name, cores=1)
    with worker:
        worker.call("many", items[:1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the folder of the public sets")
    add("--runs", type=Path, default=Path("runs"), help="where models are kept (default: runs)")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add("--validate", action="store_true", help=VALIDATE_HELP)
    add("--sets", nargs="+", choices=KINDS, default=list(KINDS))
    add("--slow", action="store_true", help=f"on {TITLES}, also train and time: {'; '.join(SLOW)}")
    add("--rounds", type=int, default=ROUNDS, help="the turns that each system takes (default: %(default)s)")
    add("--plot", type=Path, metavar="FILE.svg", help=f"draw F1 against speed on {TITLES}")
    given = parser.parse_args()
    for name in given.sets:
        bench = Bench(given.data, given.runs, name, given.validate)
        try:
            Extractor.load(bench.model(), given.device)
        except DeviceError as error:
            sys.exit(f"Skipped: {error}")
        systems = measure(bench, given.device, given.slow and name == TITLES, given.rounds)
        if given.plot and name == TITLES:
            shown = {system: it for system, it in systems.items() if "f1" in it and system not in (FILL, ONE_THREAD)}
            points = {system: (it["per_second"], it["f1"]) for system, it in shown.items()}
            given.plot.write_text(speed_plot(points, ours={FAST, RELEASE, ACCURATE, PAIR}), encoding="utf-8")
        rows = [[system, *(it.get(key, "") for key in _COLUMNS)] for system, it in systems.items()]
        heading = f"{name}: {KINDS[name]}, {'held out' if given.validate else 'test file'}"
        print(format_table([heading, *_COLUMNS.values()], rows), end="\n\n", flush=True)
        more = cpu_figures(bench, systems) if given.device == "cpu" else []
        print(format_table(["", "measured", "goal"], [*ratios(systems), *more]), end="\n\n", flush=True)
        if given.device == "cpu":
            print(time_interfaces(bench.model(), bench.test), end="\n\n", flush=True)


if __name__ == "__main__":
    main()

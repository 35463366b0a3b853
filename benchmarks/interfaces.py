"""`fill` through every interface, on a small and a large input: python -m benchmarks.interfaces MODEL DATA SET"""

import argparse
import json
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import httpx
import pyarrow
import pyarrow.csv

from benchmarks.peers.measuring import seconds_of
from benchmarks.public_sets import SETS, VALIDATE_HELP, read_test
from benchmarks.running import command, running_server
from runtime import Extractor
from runtime.catalogue.product import Product
from runtime.tabulating import format_table

SMALL, SECONDS = 10, 5.0
STREAM = "fill_many"
_CLIENTS, _TEXTS_A_REQUEST = 4, 64


def time_interfaces(model: Path, products: Sequence[Product], seconds: float = SECONDS) -> str:
    """A table. The large input is as many rows as `fill_many` fills in about `seconds`."""
    extractor = Extractor.load(model, "cpu")
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(model) as (_, port),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None, trust_env=False) as client,
    ):

        def interfaces(count: int) -> dict[str, Callable[[], object]]:
            return _interfaces(model, extractor, client, Path(folder), list(islice(cycle(products), count)))

        warming = interfaces(len(products))[STREAM]
        count = round(seconds * len(products) / min(seconds_of(warming) for _ in range(2)))
        small = {name: median(seconds_of(work) for _ in range(3)) for name, work in interfaces(SMALL).items()}
        large = {name: count / seconds_of(work) for name, work in interfaces(count).items()}
    rows = [[name, 1000 * small[name], rate, rate / large[STREAM]] for name, rate in large.items()]
    return format_table(["", f"{SMALL} rows, ms", f"{count:,} rows, a second", f"against {STREAM}"], rows)


def _interfaces(
    model: Path, extractor: Extractor, client: httpx.Client, folder: Path, products: Sequence[Product]
) -> dict[str, Callable[[], object]]:
    # A number in each title keeps the rows distinct, so that no cache of whole texts can help.
    fields = [{"title": it.text} if isinstance(it.text, str) else dict(it.text) for it in products]
    fields = [own | {"title": f"{own['title']} {number}"} for number, own in enumerate(fields)]
    texts, categories = [own if len(own) > 1 else own["title"] for own in fields], [it.category for it in products]
    table = pyarrow.Table.from_pylist(fields).append_column("category", [categories])
    pyarrow.csv.write_csv(table, folder / "in.csv")
    parts = [slice(at, at + _TEXTS_A_REQUEST) for at in range(0, len(texts), _TEXTS_A_REQUEST)]
    bodies = [json.dumps({"texts": texts[part], "categories": categories[part]}) for part in parts]

    def post(body: str) -> None:
        client.post("/fill", content=body, headers={"Content-Type": "application/json"}).raise_for_status()

    def served() -> None:
        with ThreadPoolExecutor(_CLIENTS) as pool:
            list(pool.map(post, bodies))

    def single_calls() -> None:
        for text, category in zip(texts, categories, strict=True):
            extractor.fill(text, category=category)

    line = ["ave-extract", model, folder / "in.csv", "--out", folder / "out.csv", "--device", "cpu"]
    return {
        "fill, a call for each": single_calls,
        STREAM: lambda: sum(1 for _ in extractor.fill_many(texts, categories=categories)),
        "fill_table": lambda: extractor.fill_table(table),
        "ave-extract, CSV, with its start": lambda: command(*line, quiet=True),
        f"ave-serve, {_TEXTS_A_REQUEST} a request": served,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="trained on the set")
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("name", choices=SETS)
    parser.add_argument("--validate", action="store_true", help=VALIDATE_HELP)
    parser.add_argument("--seconds", type=float, default=SECONDS, help="about how long the large input takes")
    given = parser.parse_args()
    print(time_interfaces(given.model, read_test(given.data, given.name, given.validate), given.seconds))

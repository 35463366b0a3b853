"""Products a second on a GPU, for the demo's model on synthetic titles. It needs no public data."""

import argparse
import sys
from pathlib import Path

from benchmarks.peers.launching import Worker
from benchmarks.peers.turns import take_turns
from export.demo.sample import sample_products
from runtime import DeviceError, Extractor
from runtime.tabulating import format_table

H100_GOAL = 20_000
_PRODUCTS = 20_000
_MAKERS = {"extract_many": "ours:Extracting", "fill_many": "ours:Filling", "bare encoder": "floor:BareEncoder"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="the model that ave-demo leaves")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cuda")
    parser.add_argument("--products", type=int, default=_PRODUCTS, help="in one pass")
    given = parser.parse_args()
    try:
        Extractor.load(given.model, given.device)
    except DeviceError as error:
        sys.exit(str(error))
    items = [(product.text, product.category) for product in sample_products(given.products, seed=9)]
    systems = take_turns(_MAKERS, lambda name: (Worker(_MAKERS[name], given.model, given.device), items), rounds=3)
    rows = [[name, it["per_second"], it["per_second"] / H100_GOAL] for name, it in systems.items()]
    print(format_table([given.device, "products/s", f"against the goal of {H100_GOAL:,} on an H100"], rows))


if __name__ == "__main__":
    main()

"""Write a public set in the native form: python -m benchmarks.convert DATA SET SPLIT OUT.jsonl"""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path

from benchmarks.public_sets import SETS, read_set, read_training
from runtime.catalogue.product import Product


def write_native(products: Iterable[Product], out: Path) -> None:
    rows = (
        {
            "text": p.text,
            "category": p.category,
            "attributes": {a: list(label.values) or None for a, label in p.labels.items()},
        }
        for p in products
    )
    out.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("name", choices=SETS)
    parser.add_argument("split", help="train, test, …")
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    is_training = given.split == "train"
    write_native(
        read_training(given.data, given.name) if is_training else read_set(given.data, given.name, given.split),
        given.out,
    )

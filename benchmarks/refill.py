"""Empty 40% of the cells of `oa-mine` as a wide table, train on that file, and fill it again."""

import argparse
from pathlib import Path

from benchmarks.public_sets import blank_out, read_set
from benchmarks.running import build_model, command, run_folder
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import format_for, open_table
from runtime.catalogue.formats.table import is_blank
from runtime.catalogue.product import schema_of
from runtime.tabulating import format_table
from runtime.text.document import value_key


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("suffix", choices=["csv", "xlsx", "parquet"])
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    given = parser.parse_args()

    truth = read_set(given.data, "oa-mine", "train")
    products = blank_out(truth, 0.4, seed=0)
    folder = run_folder(given.runs, "refill", given.suffix)
    source, filled = folder / f"products.{given.suffix}", folder / f"filled.{given.suffix}"
    attributes = schema_of(truth).attributes
    rows = [{"title": p.text, "category": p.category} | {a: v[0] for a, v in p.labels.items()} for p in products]
    format_for(source).write(source, ["title", "category", *attributes], rows, None)
    command("ave-extract", build_model(source, folder), source, "--out", filled, "--review", folder / "review.csv")

    with open_table(filled, ColumnChoice().hints) as table:
        written = [
            (row.cells[name], whole.labels.get(name, ("",))[0])
            for row, whole, product in zip(table.rows(), truth, products, strict=True)
            for name in attributes
            if name not in product.labels and not is_blank(row.cells.get(name))
        ]
    emptied = sum(len(whole.labels) - len(product.labels) for whole, product in zip(truth, products, strict=True))
    matches = {
        "exact": sum(cell == label for cell, label in written),
        "in any case and spacing": sum(value_key(cell) == value_key(label) for cell, label in written),
    }
    print(f"{emptied:,} cells emptied, {len(written):,} written.")
    figures = [[name, 100 * right / emptied, 100 * right / len(written)] for name, right in matches.items()]
    print(format_table(["match", "% of emptied brought back", "% of written right"], figures))


if __name__ == "__main__":
    main()

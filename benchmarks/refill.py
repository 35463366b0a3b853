"""Empty 40% of the cells of `oa-mine` as a wide table, train on that file, and fill it again."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from benchmarks.public_sets import blank_out, read_set
from benchmarks.running import build_model, command, run_folder
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import format_for, open_table
from runtime.catalogue.formats.table import is_blank
from runtime.catalogue.product import Product, schema_of
from runtime.catalogue.reading import read_catalogue
from runtime.tabulating import format_table
from runtime.text.document import value_key


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    given = parser.parse_args()

    truth = read_set(given.data, "oa-mine", "train")
    products = blank_out(truth, 0.4, seed=0)
    folder = run_folder(given.runs, "refill")
    rows = [{"title": p.text, "category": p.category} | {a: v.values[0] for a, v in p.labels.items()} for p in products]
    sources = [folder / "products.csv", folder / "products.xlsx"]
    for source in sources:
        format_for(source).write(source, ["title", "category", *schema_of(truth).attributes], rows, None)
    # The same products and seed give the same model, so one training serves both files.
    from_csv, from_xlsx = (read_catalogue(source, ColumnChoice()).products for source in sources)
    assert from_csv == from_xlsx
    model = build_model(sources[1], folder)

    emptied = sum(len(whole.labels) - len(product.labels) for whole, product in zip(truth, products, strict=True))
    figures = []
    for source in sources:
        filled = source.with_stem("filled")
        command("ave-extract", model, source, "--out", filled, "--review", folder / "review.csv")
        written = written_cells(filled, products, truth)
        for match, fold in (("exact", str), ("any case and spacing", value_key)):
            right = sum(fold(cell) == fold(label) for cell, label in written)
            figures.append(
                [source.name, match, emptied, len(written), 100 * right / emptied, 100 * right / len(written)]
            )
    print(format_table(["file", "match", "emptied", "written", "% brought back", "% of written right"], figures))


def written_cells(filled: Path, products: Sequence[Product], truth: Sequence[Product]) -> list[tuple[str, str]]:
    """Each cell that was blank and is no longer, with its true label or ""."""
    with open_table(filled, ColumnChoice().hints) as table:
        return [
            (row.cells[name], next(iter(whole.label(name).values), ""))
            for row, whole, product in zip(table.rows(), truth, products, strict=True)
            for name in table.columns[2:]
            if name not in product.labels and not is_blank(row.cells.get(name))
        ]


if __name__ == "__main__":
    main()

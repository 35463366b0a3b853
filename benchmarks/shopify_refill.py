"""Empty the metafields of three products in ten of a real Shopify export, train on that file, and fill it again."""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from random import Random

from benchmarks.running import build_model, command, run_folder
from runtime.tabulating import format_table

SHOPS = ("fashion", "furniture", "spanish")
_EMPTIED_SHARE = 0.3
_HEADER = ["emptied", "written", "% back", "% of written right", "% back whole", "% of written whole", "other blanks"]

Rows = list[dict[str, str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("shops", nargs="*", default=SHOPS, help=f"default: {' '.join(SHOPS)}")
    parser.add_argument("--seed", type=int, default=0, help="chooses the products to empty")
    parser.add_argument("--epochs", type=int, help="default: that of ave-train")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--by-column", action="store_true", help="also give each metafield's figures")
    given = parser.parse_args()

    figures, options = [], ["--epochs", given.epochs] if given.epochs else []
    for shop in given.shops:
        truth = read_rows(given.data / "shop-exports" / f"shopify-{shop}.csv")
        folder = run_folder(given.runs, "shopify", shop, given.seed, *options)
        source, filled = folder / "products.csv", folder / "filled.csv"
        write_rows(source, emptied := empty_metafields(truth, given.seed))
        model = build_model(source, folder, options)
        (review := folder / "review.csv").unlink(missing_ok=True)
        command("ave-extract", model, source, "--out", filled, "--review", review)
        counts = count_cells(truth, emptied, read_rows(filled))
        figures.append([shop, *_figures(counts.values())])
        if given.by_column:
            figures += [[f"  {column.partition(' (')[0]}", *_figures([own])] for column, own in counts.items()]
    print(format_table(["shop", *_HEADER], figures))


def read_rows(path: Path) -> Rows:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def empty_metafields(rows: Rows, seed: int) -> Rows:
    handles = list(dict.fromkeys(row["Handle"] for row in rows))
    chosen = set(Random(seed).sample(handles, round(_EMPTIED_SHARE * len(handles))))
    blanks = dict.fromkeys(_metafields(rows), "")
    return [row | blanks if row["Handle"] in chosen else row for row in rows]


def count_cells(truth: Rows, emptied: Rows, filled: Rows) -> dict[str, Counter[str]]:
    """A cell is right if the shop had every value in it, and whole if it also has all of the shop's."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for column in _metafields(truth):
        for own, given, ours in zip(truth, emptied, filled, strict=True):
            gold, written = _values(own[column]), _values(ours[column])
            if gold and not given[column]:
                right, whole = bool(written) and written <= gold, written == gold
                counts[column].update(emptied=1, written=bool(written), right=right, whole=whole)
            elif written and not gold:
                counts[column].update(other=1)
    return counts


def _metafields(rows: Rows) -> list[str]:
    return [column for column in rows[0] if "(product.metafields." in column]


def _values(cell: str) -> set[str]:
    return {value.strip() for value in cell.split(";")} - {""}


def _figures(counts: Iterable[Counter[str]]) -> list[float]:
    total = sum(counts, Counter[str]())
    shares = [100 * total[kind] / max(total[of], 1) for kind in ("right", "whole") for of in ("emptied", "written")]
    return [total["emptied"], total["written"], *shares, total["other"]]


if __name__ == "__main__":
    main()

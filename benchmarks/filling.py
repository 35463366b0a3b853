"""Train on real catalogues, and score `fill_many` against the shops' own cells, beside a TF-IDF baseline.

Options that are not listed here, such as --preset, go to ave-train.
"""

import argparse
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from benchmarks.baselines import tfidf_ridge
from benchmarks.convert import write_native
from benchmarks.public_sets import VALIDATE_HELP, hold_out, judge_all, read_set
from benchmarks.running import build_model, run_folder
from runtime import Extractor, Value
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.product import Product
from runtime.catalogue.reading import read_catalogue
from runtime.evaluation.cell_summary import cell_table, source_table, summarise_cells
from runtime.evaluation.cells import Cell, matches
from runtime.evaluation.scoring import Outcome, micro
from runtime.pipeline.jobs import CELL_CONFIDENCE
from runtime.tabulating import format_table, or_dash

CATALOGUES = ("myntra", "abo", "buildcores", "flipkart")
NORMALISED = "wdc-pave-normalised"
SETS = (*CATALOGUES, NORMALISED, f"{NORMALISED}-large")
_TYPE = "Product type"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("data", type=Path, help="the folder of the public sets")
    add("sets", nargs="*", metavar="SET", help=f"of {', '.join(SETS)} (default: all)")
    add("--runs", type=Path, default=Path("runs"), help="where models are kept (default: runs)")
    add("--seed", type=int, default=0)
    add("--products", type=int, metavar="N", help="train on a random sample of this many products")
    add("--hide-types", action="store_true", help="hide the labels of a third of myntra's types, and score those rows")
    add("--validate", action="store_true", help=VALIDATE_HELP)
    add("--baseline-only", action="store_true", help="train no model")
    add("--details", action="store_true", help="also print each set's attributes and sources")
    given, options = parser.parse_known_args()
    names = given.sets or (["myntra"] if given.hide_types else SETS)
    if not set(names) <= set(["myntra"] if given.hide_types else SETS):
        parser.error("--hide-types is for myntra" if given.hide_types else f"the sets are {', '.join(SETS)}")

    columns = [_measure(name, given, options) for name in names]
    print(format_table(["", *names], [[row, *(column[row] for column in columns)] for row in columns[0]]))


def _measure(name: str, given: argparse.Namespace, options: Sequence[str]) -> dict[str, float | str]:
    train, test = read_splits(given.data, name, given.validate)
    if given.products:
        train = Random(given.seed).sample(train, min(given.products, len(train)))
    if given.hide_types:
        train, test = hide_types(train, given.seed)
    baseline = {"TF-IDF ridge, F1": micro(judge(name, test, tfidf_ridge.predict(train, test))).f1}
    if given.baseline_only:
        return {**baseline}

    kinds = ["hidden"] * given.hide_types + ["validate"] * given.validate
    folder = run_folder(given.runs, name, given.products or "all", *kinds, *options, given.seed)
    if not (folder / "model").exists():
        write_native(train, folder / "train.jsonl")
        build_model(folder / "train.jsonl", folder, [*options, "--seed", given.seed])
    extractor = Extractor.load(folder / "model", "cpu")
    filled = list(extractor.fill_many([it.text for it in test], categories=[it.category for it in test]))
    summary = summarise_cells(to_cells(name, test, filled), {}, CELL_CONFIDENCE)
    if given.details:
        print(name, *(format_table(*table(summary)) for table in (cell_table, source_table)), "", sep="\n\n")
    scores, error = summary.overall, summary.calibration_error
    return {
        "F1 of all answers": or_dash(scores.f1),
        **baseline,
        f"precision at {CELL_CONFIDENCE}": or_dash(scores.written_precision),
        f"recall at {CELL_CONFIDENCE}": or_dash(scores.written_recall),
        "calibration error, %": or_dash(error and 100 * error),
    }


def read_splits(data: Path, name: str, validate: bool = False) -> tuple[list[Product], list[Product]]:
    """The products to train on, and those to score."""

    def read(split: str) -> list[Product]:
        if name not in CATALOGUES:
            return read_set(data, NORMALISED, split)
        return read_catalogue(data / "catalogues" / name / f"{split}.jsonl", ColumnChoice()).products

    train = read("train_large" if name == f"{NORMALISED}-large" else "train")
    return hold_out(train) if validate else (train, read("test"))


def hide_types(products: Sequence[Product], seed: int) -> tuple[list[Product], list[Product]]:
    """The catalogue of a shop that never filled a third of its product types, and those rows with their true cells."""
    types = sorted({product.label(_TYPE).values for product in products})
    hidden = set(Random(seed).sample(types, len(types) // 3))
    return (
        [replace(it, labels={}) if it.label(_TYPE).values in hidden else it for it in products],
        [it for it in products if it.label(_TYPE).values in hidden],
    )


def judge(name: str, products: Sequence[Product], answers: Sequence[Mapping[str, str]]) -> list[Outcome]:
    """An outcome for each label. The catalogues ignore case and punctuation, and the published protocol does not."""
    if name not in CATALOGUES:
        return judge_all(products, answers)
    return [
        Outcome(attribute, label.has_value, attribute in own, matches(own.get(attribute), label.values))
        for product, own in zip(products, answers, strict=True)
        for attribute, label in product.labels.items()
    ]


def to_cells(name: str, products: Sequence[Product], filled: Sequence[Mapping[str, Value | None]]) -> list[Cell]:
    answers = [{attribute: value.value for attribute, value in own.items() if value} for own in filled]
    outcomes = iter(judge(name, products, answers))
    return [
        Cell(product, attribute, label.values, own.get(attribute), next(outcomes).right)
        for product, own in zip(products, filled, strict=True)
        for attribute, label in product.labels.items()
    ]


if __name__ == "__main__":
    main()

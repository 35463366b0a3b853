"""What 300 decisions in `ave-review` are worth, in the page's order and in random order.

A model of 50 products proposes values for the other training products, and their true cells give the decisions. Where
the shop left a cell blank, its proposal is rejected, or the product is said to have none.
Options that are not listed here go to ave-train.
"""

import argparse
import dataclasses
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np

from benchmarks.convert import write_native
from benchmarks.filling import judge, read_splits
from benchmarks.public_sets import VALIDATE_HELP
from benchmarks.running import build_model, command, run_folder
from runtime import Extractor, Value
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import open_table
from runtime.catalogue.product import Product, text_id
from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.requests import Policy
from runtime.catalogue.review_file import ReviewFile
from runtime.catalogue.review_labels import apply_review, read_reviews
from runtime.catalogue.review_line import SEPARATOR, split_values
from runtime.evaluation.cells import matches
from runtime.evaluation.scoring import micro
from runtime.model.folder import Folder
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import CELL_CONFIDENCE
from runtime.review import views
from runtime.review.loading import Source
from runtime.review.saving import open_review
from runtime.review.session import Seen, Session
from runtime.tabulating import Rows, format_table
from train.checkpoint import Catalogue, LabelledRow
from train.data.dev_rows import plain_text
from train.filling.fitting import fit_fill_model
from train.recipe import FillRecipe

_PAGE = 20
Order = Callable[[Session, int], list[int]]
"""The numbers of the next cells to decide."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("data", type=Path, help="the folder of the public sets")
    add("sets", nargs="*", default=["abo", "flipkart"], metavar="SET", help="default: abo and flipkart")
    add("--runs", type=Path, default=Path("runs"), help="where models are kept (default: runs)")
    add("--products", type=int, default=50, metavar="N", help="the labelled products to start from")
    add("--decisions", type=int, default=300, metavar="N")
    add("--random-orders", type=int, default=3, metavar="N")
    add("--vary-products", action="store_true", help="run both orders that often, each on 3/4 of the other products")
    add("--retrain", action="store_true", help="run ave-train and ave-export again (default: keep the span reader)")
    add("--validate", action="store_true", help=VALIDATE_HELP)
    given, options = parser.parse_known_args()
    rows = [row for name in given.sets for row in _measure(name, given, options)]
    header = ["set", "order", "F1", "corrections", "% kept", "% of open cells right", "before the decisions"]
    print(format_table(header, rows))


def _measure(name: str, given: argparse.Namespace, options: Sequence[str]) -> Rows:
    train, test = read_splits(given.data, name, given.validate)
    train = Random(0).sample(train, len(train))
    folder = run_folder(given.runs, "reviewing", name, given.products, *["validate"] * given.validate, *options)
    write_native(train[: given.products], folder / "start.jsonl")
    engine = Engine.load(build_model(folder / "start.jsonl", folder, options), "cpu")
    rows: Rows = [[name, "no decisions", f1(name, engine, test), "", "", "", ""]]
    start, others = train[: given.products], train[given.products :]
    orders = {
        "the page's": [in_page_order] * (given.random_orders if given.vary_products else 1),
        "random": list(map(in_random_order, range(given.random_orders))),
    }
    for label, own in orders.items():
        figures = []
        for seed, order in enumerate(own):
            shown = Random(seed).sample(others, 3 * len(others) // 4) if given.vary_products else others
            with tempfile.TemporaryDirectory() as scratch:
                products, review = Path(scratch, "products.jsonl"), Path(scratch, "review.csv")
                write_native([*start, *(dataclasses.replace(it, labels={}) for it in shown)], products)
                at_once = answer(engine, products, review, [*start, *shown], order, given.decisions)
                learned = (
                    retrain(folder, products, review) if given.retrain else refit(engine, folder, products, review)
                )
                figures.append([f1(name, learned, test), *corrections_kept(learned, train, review), *at_once])
        rows += [[name, f"{label} {at}" if len(own) > 1 else label, *it] for at, it in enumerate(figures, 1)]
        rows += [[name, f"{label}, mean", *map(mean, zip(*figures, strict=True))]] if len(own) > 1 else []
    return rows


def in_page_order(session: Session, count: int) -> list[int]:
    return views.first_in_order(session, views.matching(session.cells, views.Filter()), "instructive", count)


def in_random_order(seed: int) -> Order:
    random = np.random.default_rng(seed)
    return lambda session, count: random.permutation(views.matching(session.cells, views.Filter()))[:count].tolist()


def answer(
    engine: Engine, products: Path, review: Path, truth: Sequence[Product], order: Order, decisions: int
) -> tuple[float, float]:
    """Decide a page at a time. Give the share of the other true cells whose proposal is right, after and before."""
    choice = ColumnChoice(attributes=engine.assets.schema.attributes)
    with open_table(products, choice.hints) as table:
        source = Source(engine, table, choice, Policy(review=ReviewFile(review)), review.with_name("out.csv"))
        session, files = open_review(source, lambda _: None)
        cells = session.cells
        labelled = {
            cells.find(at, name): label.values
            for at, product in enumerate(truth)
            for name, label in product.labels.items()
            if label.has_value and cells.name_of(at, name)
        }

        def is_right(number: int) -> bool:
            return matches(next(iter(cells[number].values), None), labelled.get(number, ()))

        before = {number: is_right(number) for number in labelled}
        for done in range(0, decisions, _PAGE):
            for number in order(session, min(_PAGE, decisions - done)):
                seen = [Seen(number, cells[number].stamp, SEPARATOR.join(cells[number].values))]
                if number in labelled and not is_right(number):
                    session.decide("correct", seen, SEPARATOR.join(labelled[number]))
                elif cells[number].values:
                    session.decide("accept" if number in labelled else "reject", seen)
                else:
                    session.decide("correct", seen, "n/a")
            session.work()
        files.save()
    others = [number for number in labelled if not cells[number].decision]
    return 100 * mean(map(is_right, others)), 100 * mean(before[number] for number in others)


def retrain(folder: Path, products: Path, review: Path) -> Engine:
    checkpoint, model = review.with_name("checkpoint"), review.with_name("model")
    command("ave-train", products, "--review", review, "--continue-from", folder / "checkpoint", "--out", checkpoint)
    command("ave-export", checkpoint, "--out", model)
    return Engine.load(model, "cpu")


def refit(engine: Engine, folder: Path, products: Path, review: Path) -> Engine:
    """What retraining does, less the tuning of the encoder, which is most of its time."""
    start = Folder.open(folder / "checkpoint", "checkpoint").decode("catalogue.json", Catalogue)
    dev = {row.id for row in start.rows if row.is_dev}
    reviewed = apply_review(read_catalogue(products, ColumnChoice()), read_reviews([review])).products
    rows = [LabelledRow(plain_text(it.text), it.category, it.labels, it.id in dev, it.id) for it in reviewed]
    reader = Engine(dataclasses.replace(engine.assets, fill_model=None), engine.sessions, engine.decoding)
    fill_model = fit_fill_model(reader, Catalogue(rows), start.tuned_encoder, FillRecipe())
    return Engine(dataclasses.replace(engine.assets, fill_model=fill_model), engine.sessions, engine.decoding)


def f1(name: str, engine: Engine, test: Sequence[Product]) -> float:
    filled = Extractor(engine).fill_many([it.text for it in test], categories=[it.category for it in test])
    return micro(judge(name, test, [{key: it.value for key, it in own.items() if it} for own in filled])).f1


def corrections_kept(engine: Engine, products: Sequence[Product], review: Path) -> tuple[int, float]:
    """The corrected cells, and the share that the model would write as corrected with no review file."""
    by_text, extractor = {text_id(it.text): it for it in products}, Extractor(engine)

    @cache
    def fill(text: str) -> dict[str, Value | None]:
        return extractor.fill(by_text[text].text, category=by_text[text].category, min_confidence=CELL_CONFIDENCE)

    kept = []
    for line in read_reviews([review]):
        if line.correction not in ("", "n/a"):
            value = fill(line.text_id).get(line.attribute)
            kept.append(bool(value) and matches(value.value, split_values(line.correction)))
    return len(kept), 100 * mean(kept or [1])


if __name__ == "__main__":
    main()

"""`oa-mine` with no labels: ten common attributes from starter knowledge, or all from an imported QA model."""

import argparse
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

from benchmarks.accuracy import calibration, judge_spans, predict
from benchmarks.convert import write_native
from benchmarks.public_sets import VALIDATE_HELP, judge_all, listed_values, read_test, read_training, with_nulls
from benchmarks.running import build_model, imported_model, run_folder
from runtime import Extractor
from runtime.catalogue.product import Product
from runtime.evaluation.dictionary import look_up
from runtime.evaluation.scoring import by_attribute, micro
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import CELL_CONFIDENCE
from runtime.tabulating import format_table
from runtime.text.document import read_document

COMMON = ("Brand", "Color", "Material", "Gender", "Size", "Flavor", "Scent", "Item form", "Net content", "Pack size")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--validate", action="store_true", help=VALIDATE_HELP)
    parser.add_argument("--imported", metavar="NAME", help="a QA model, such as deepset/tinyroberta-squad2")
    parser.add_argument("--lists-only", action="store_true", help="leave out the slow row, that model with no lists")
    given = parser.parse_args()

    train, test = (read(given.data, "oa-mine", given.validate) for read in (read_training, read_test))
    if given.imported:
        bare = Engine.load(imported_model(given.runs, given.imported), "cpu")
        score_imported(bare, train, test, given.lists_only)
    else:
        folder = run_folder(given.runs, "no-labels", *["validate"] * given.validate)
        write_native([replace(product, labels={}) for product in train], folder / "titles.jsonl")
        model = build_model(folder / "titles.jsonl", folder, ["--attributes", ",".join(COMMON)])
        score_starter(Extractor.load(model, device="cpu"), train, test)


def score_starter(extractor: Extractor, train: Sequence[Product], test: Sequence[Product]) -> None:
    gold, full = (
        [replace(it, labels={name: it.labels[name] for name in COMMON if name in it.labels}) for it in products]
        for products in (test, with_nulls(test, train))
    )
    spans = predict(extractor, test)
    sure = [{name: it for name, it in own.items() if it and it.confidence >= CELL_CONFIDENCE} for own in spans]
    groups = dict(sorted(by_attribute(judge_spans(gold, spans)).items())) | {
        "all ten": judge_spans(gold, spans),
        "full schema": judge_spans(full, spans),
        f"full schema, from a confidence of {CELL_CONFIDENCE}": judge_spans(full, sure),
    }
    rows = [[name, sum(it.has_value for it in own), *astuple(micro(own))] for name, own in groups.items()]
    print(format_table(["attribute", "values", "precision", "recall", "F1"], rows))
    print(f"Calibration error: {calibration(full, spans):.1f}%")


def score_imported(bare: Engine, train: Sequence[Product], test: Sequence[Product], lists_only: bool) -> None:
    """With and without lists of the training file's values."""
    full, listed = with_nulls(test, train), bare.with_values(listed_values(train))
    knowledge, documents = listed.assets.knowledge, [read_document(product.text) for product in test]
    predictions = {
        "dictionary": [look_up(document, knowledge) for document in documents],
        "longest listed value, as the title spells it": [
            {
                attribute: document.text[start:end]
                for start, end, _, by_attribute in sorted(knowledge.find_values(document), key=lambda it: it[1] - it[0])
                for attribute in by_attribute
            }
            for document in documents
        ],
    }
    engines = {} if lists_only else {"model, no lists": bare}
    for name, engine in (engines | {"model, with lists": listed}).items():
        found = Extractor(engine).extract_each((product.text, product.labels) for product in full)
        predictions[name] = [{key: span.text for key, span in spans.items() if span} for spans in found]
    rows = [[name, *(micro(judge_all(gold, own)).f1 for gold in (test, full))] for name, own in predictions.items()]
    print(format_table(["system", "F1", "full schema"], rows))


if __name__ == "__main__":
    main()

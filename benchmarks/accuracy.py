"""Train on a public set and score its test file by the published protocol, through `Extractor` on the CPU.

Options that are not listed here, such as --preset or --reader, go to ave-train.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, astuple, replace
from pathlib import Path
from random import Random
from statistics import fmean, stdev

from benchmarks.convert import write_native
from benchmarks.public_sets import (
    SETS,
    VALIDATE_HELP,
    blank_out,
    judge_all,
    listed_values,
    read_gpt4,
    read_test,
    read_training,
    scored_only,
    with_nulls,
)
from benchmarks.running import build_model, run_folder
from runtime import Extractor, Span
from runtime.catalogue.product import Product
from runtime.evaluation.dictionary import look_up
from runtime.evaluation.evaluating import calibration_error, reliability
from runtime.evaluation.scoring import Outcome, micro
from runtime.evaluation.significance import mcnemar
from runtime.pipeline.engine import Engine
from runtime.tabulating import format_table
from runtime.text.document import read_document, value_key
from runtime.values.labels import Label


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("name", choices=SETS)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where models are kept (default: runs)")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--blank", type=float, help="drop the nulls, and this share of the other training labels")
    parser.add_argument("--products", type=int, help="train on a random sample of this many products")
    parser.add_argument("--validate", action="store_true", help=VALIDATE_HELP)
    given, options = parser.parse_known_args()

    figures = defaultdict(list)
    for seed in given.seeds:
        products = read_training(given.data, given.name, given.validate)
        if given.blank is not None:
            products = blank_out(products, given.blank, seed)
        if given.products:
            products = Random(seed).sample(products, given.products)
        size = given.products or "all", *["validate"] * given.validate
        folder = run_folder(given.runs, given.name, given.blank or 0, *size, *options, seed)
        write_native(products, folder / "train.jsonl")
        engine = Engine.load(build_model(folder / "train.jsonl", folder, [*options, "--seed", seed]), "cpu")
        scores = score(engine, given.data, given.name, given.validate)
        scores["training minutes"] = int((folder / "seconds.txt").read_text()) / 60
        for name, figure in scores.items():
            figures[name].append(figure)
    rows = [[name, *each, fmean(each), stdev(each) if len(each) > 1 else ""] for name, each in figures.items()]
    print(format_table([given.name, *(f"seed {seed}" for seed in given.seeds), "mean", "sd"], rows))


def score(engine: Engine, data: Path, name: str, validate: bool = False) -> dict[str, float]:
    extractor, test = Extractor(engine), read_test(data, name, validate)
    # A quarter of wdc-pave is 53 products, so there all attributes count.
    scored = test if validate else scored_only(data, name, test)
    full = with_nulls(test, read_training(data, name))
    spans = predict(extractor, test)
    outcomes = judge_spans(scored, spans)
    knowledge = engine.assets.knowledge
    figures = {
        **asdict(micro(outcomes)),
        "dictionary F1": micro(judge_all(scored, [look_up(read_document(p.text), knowledge) for p in test])).f1,
        "calibration error, %": calibration(full if name == "oa-mine" else scored, spans),
    }
    if name == "oa-mine":
        figures["full-schema F1"] = micro(judge_spans(full, spans)).f1
    if name != "wdc-pave" and not validate:
        theirs = judge_all(scored, read_gpt4(data, name))
        wins, losses, p = astuple(mcnemar(*([outcome.correct for outcome in each] for each in (outcomes, theirs))))
        figures |= {"only we are right": wins, "only GPT-4 is right": losses, "McNemar's p, %": 100 * p}

    def is_new(attribute: str, label: Label) -> bool:
        return label.has_value and not any(knowledge.spelling(attribute, value_key(value)) for value in label.values)

    unseen = [replace(p, labels={a: v for a, v in p.labels.items() if is_new(a, v)}) for p in scored]
    told = predict(extractor.with_values(listed_values(test)), test)
    return figures | {
        "recall on unseen values": micro(judge_spans(unseen, spans)).recall,
        "… given the test set's values": micro(judge_spans(unseen, told)).recall,
    }


def predict(extractor: Extractor, products: Sequence[Product]) -> list[dict[str, Span | None]]:
    """Every attribute of each product's category. A model that never saw the category is asked for all."""
    categories = [product.category if product.category in extractor.categories else None for product in products]
    return list(extractor.extract_many([product.text for product in products], categories=categories))


def judge_spans(products: Sequence[Product], spans: Sequence[dict[str, Span | None]]) -> list[Outcome]:
    return judge_all(products, [{name: span.text for name, span in found.items() if span} for found in spans])


def calibration(products: Sequence[Product], spans: Sequence[dict[str, Span | None]]) -> float:
    answers = (
        (span.confidence, span.text in gold.values)
        for product, found in zip(products, spans, strict=True)
        for attribute, gold in product.labels.items()
        if (span := found.get(attribute))
    )
    return 100 * calibration_error(reliability(answers))


if __name__ == "__main__":
    main()

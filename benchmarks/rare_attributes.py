"""Both readers on the AliExpress triples, split 7:1:2 by title: micro F1, and macro F1 on rare attributes."""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.convert import write_native
from benchmarks.public_sets import judge_all, split_triples
from benchmarks.running import build_model, run_folder
from runtime import Extractor
from runtime.evaluation.attribute_kinds import RARE
from runtime.evaluation.scoring import macro, micro
from runtime.tabulating import format_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__ + " Other options go to ave-train.", allow_abbrev=False)
    parser.add_argument("triples", type=Path)
    parser.add_argument("--share", type=float, default=0.5, help="of the titles (default: 0.5)")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    given, options = parser.parse_known_args()

    train, dev, test = split_triples(given.triples, given.share)
    folder = run_folder(given.runs, "ae-pub", given.share, *options)
    write_native(train, folder / "train.jsonl")
    write_native(dev, folder / "dev.jsonl")
    model = build_model(folder / "train.jsonl", folder, ["--dev", folder / "dev.jsonl", *options])

    extractor, counts = Extractor.load(model, "cpu"), Counter(name for product in train for name in product.labels)
    table = []
    for name, part in (("dev", dev), ("test", test)):
        found = extractor.extract_each((product.text, product.labels) for product in part)
        outcomes = judge_all(part, [{key: span.text for key, span in spans.items() if span} for spans in found])
        rare = [outcome for outcome in outcomes if 0 < counts[outcome.attribute] < RARE]
        unseen = [outcome for outcome in outcomes if not counts[outcome.attribute]]
        table.append(
            [name, len(outcomes), micro(outcomes).f1, len(rare), macro(rare).f1, len(unseen), macro(unseen).f1]
        )
    print(format_table(["", "cells", "micro F1", "rare cells", "macro F1", "untrained cells", "macro F1"], table))


if __name__ == "__main__":
    main()

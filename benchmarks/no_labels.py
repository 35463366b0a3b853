"""An imported QA model on the `oa-mine` test file, with and without lists of the training file's values."""

import argparse
from pathlib import Path

from benchmarks.public_sets import judge_all, listed_values, read_set, with_nulls
from benchmarks.running import imported_model
from runtime import Extractor
from runtime.evaluation.dictionary import look_up
from runtime.evaluation.scoring import micro
from runtime.pipeline.engine import Engine
from runtime.tabulating import format_table
from runtime.text.document import read_document


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="such as deepset/tinyroberta-squad2")
    parser.add_argument("data", type=Path, help="the folder of the public sets")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    parser.add_argument("--lists-only", action="store_true", help="leave out the slow row, the model with no lists")
    given = parser.parse_args()

    train, test = (read_set(given.data, "oa-mine", split) for split in ("train", "test"))
    full = with_nulls(test, train)
    bare = Engine.load(imported_model(given.runs, given.name), "cpu")
    listed = bare.with_values(listed_values(train))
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
    engines = {} if given.lists_only else {"model, no lists": bare}
    for name, engine in (engines | {"model, with lists": listed}).items():
        found = Extractor(engine).extract_each((product.text, product.labels) for product in full)
        predictions[name] = [{key: span.text for key, span in spans.items() if span} for spans in found]
    rows = [[name, *(micro(judge_all(gold, own)).f1 for gold in (test, full))] for name, own in predictions.items()]
    print(format_table([given.name, "F1", "full schema"], rows))


if __name__ == "__main__":
    main()

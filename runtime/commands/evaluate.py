"""ave-eval"""

import argparse
import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from tqdm import tqdm

from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.writing import whole_file
from runtime.commands import shell
from runtime.commands.shell import say
from runtime.errors import DataError
from runtime.evaluation.evaluating import evaluate
from runtime.evaluation.report import render_report
from runtime.evaluation.summary import attribute_table, overall_table, remarks, summarise
from runtime.tabulating import format_table


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ave-eval", description="Score a model on labelled products.")
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add("data", metavar="DATA", help="labelled products that the model was not trained on")
    add("--json", action="store_true", help="print the figures as JSON")
    add("--report", type=Path, metavar="FILE.html", help="also write a page with plots and the worst errors")
    add("--attributes", type=shell.names, metavar="A,B", help="score these only")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    return shell.run(parser, _evaluate, argv)


def _evaluate(arguments: argparse.Namespace) -> None:
    shell.check_apart(arguments.data, arguments.values, report=arguments.report)
    extractor = shell.load_extractor(arguments)
    catalogue = read_catalogue(
        arguments.data, shell.column_choice(arguments, extractor.attributes), arguments.attributes
    )
    say("\n".join(catalogue.notes))
    with whole_file(arguments.report) if arguments.report else nullcontext() as page:
        results = evaluate(extractor, catalogue.products, arguments.min_confidence or 0)
        progress = tqdm(results, total=len(catalogue.products), unit=" products", disable=None, leave=False)
        cases = [case for product in progress for case in product]
        if not cases:
            raise DataError(f"{arguments.data} has no labels to score.")
        summary = summarise(cases)
        if page:
            html = render_report(Path(arguments.data).name, summary, cases)
            page.write_text(html, encoding="utf-8", errors="replace")
    if untrained := [name for name in summary.attributes if name not in extractor.lexicon.schema]:
        shown = ", ".join(untrained[:10]) + (", …" if len(untrained) > 10 else "")
        say(f"The model was not trained on these, and answers them from their names alone: {shown}.")
    if arguments.json:
        print(json.dumps(asdict(summary), indent=2))
    else:
        tables = [format_table(*table(summary)) for table in (attribute_table, overall_table)]
        print(*tables, " ".join(remarks(summary)), sep="\n\n")

"""ave-eval"""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from runtime.commands import shell
from runtime.evaluation.running import Options, run_evaluation


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ave-eval", description="Score a model on labelled products or questions.")
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add("data", metavar="DATA", help="labelled products or questions that the model was not trained on")
    add("--json", action="store_true", help="print the figures as JSON")
    add("--report", type=Path, metavar="FILE.html", help="for products: also write plots and the worst errors")
    add("--against", metavar="MODEL", help="another model, to compare with by McNemar's test")
    add("--attributes", type=shell.names, metavar="A,B", help="score these only")
    add("--keep-trained", action="store_true", help="also score the products that the model was trained on")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    shell.add_confidence_option(parser)
    return shell.run(parser, _evaluate, argv)


def _evaluate(arguments: argparse.Namespace) -> None:
    shell.check_apart(arguments.data, arguments.values, report=arguments.report)
    given = {name: value for name, value in vars(arguments).items() if name in Options.__dataclass_fields__}
    options = Options(
        **given,
        choice=shell.column_choice(arguments),
        log=shell.say,
        progress=lambda items, total: tqdm(items, total=total, unit=" rows", disable=None, leave=False),
    )
    result = run_evaluation(options)
    print(json.dumps(result.figures, indent=2) if arguments.json else result)

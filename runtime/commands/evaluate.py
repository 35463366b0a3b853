"""ave-eval"""

import argparse
import json
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from runtime.catalogue.product import Product
from runtime.catalogue.question import Question
from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.values import read_values
from runtime.catalogue.writing import whole_file
from runtime.commands import shell
from runtime.commands.shell import say
from runtime.errors import DataError, InputError
from runtime.evaluation.evaluating import Case, answer_again, evaluate
from runtime.evaluation.questions import mark_answers, question_table
from runtime.evaluation.report import render_report
from runtime.evaluation.scoring import micro
from runtime.evaluation.significance import McNemar, mcnemar
from runtime.evaluation.squad import score_marks
from runtime.evaluation.summary import added_table, attribute_table, effect_of_values, overall_table, remarks, summarise
from runtime.extractor import Extractor
from runtime.pipeline.engine import Engine
from runtime.tabulating import format_table

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class _Result:
    figures: dict[str, Any]
    paragraphs: list[str]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ave-eval", description="Score a model on labelled products or questions.")
    add = parser.add_argument
    add("model", metavar="MODEL", help="the folder that ave-export wrote")
    add("data", metavar="DATA", help="labelled products or questions that the model was not trained on")
    add("--json", action="store_true", help="print the figures as JSON")
    add("--report", type=Path, metavar="FILE.html", help="for products: also write plots and the worst errors")
    add("--against", metavar="MODEL", help="another model, to compare with by McNemar's test")
    add("--attributes", type=shell.names, metavar="A,B", help="score these only")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    shell.add_confidence_option(parser)
    parser.set_defaults(min_confidence=0)
    return shell.run(parser, _evaluate, argv)


def _evaluate(arguments: argparse.Namespace) -> None:
    shell.check_apart(arguments.data, arguments.values, report=arguments.report)
    engine = Engine.load(arguments.model, arguments.device, arguments.threads)
    other = arguments.against and Engine.load(arguments.against, arguments.device, arguments.threads)
    values = read_values(arguments.values, arguments.encoding) if arguments.values else {}
    choice = shell.column_choice(arguments, [*engine.assets.schema.attributes, *values])
    catalogue = read_catalogue(arguments.data, choice, arguments.attributes)
    say("\n".join(catalogue.notes))
    with_values = engine.with_values(values) if values else engine
    if catalogue.questions is None:
        result = _of_products(arguments, catalogue.products, with_values, engine if values else None, other)
    else:
        result = _of_questions(arguments, catalogue.questions, with_values, other)
    print(json.dumps(result.figures, indent=2) if arguments.json else "\n\n".join(result.paragraphs))


def _of_products(
    arguments: argparse.Namespace,
    products: list[Product],
    engine: Engine,
    without_values: Engine | None,
    other: Engine | None,
) -> _Result:
    min_confidence = arguments.min_confidence
    with whole_file(arguments.report) if arguments.report else nullcontext() as page:
        cases = [case for own in _shown(evaluate(engine, products, min_confidence), len(products)) for case in own]
        if not cases:
            raise DataError(f"{arguments.data} has no labels to score.")
        summary = summarise(cases, engine.assets)
        if page:
            html = render_report(Path(arguments.data).name, summary, cases)
            page.write_text(html, encoding="utf-8", errors="replace")
    if untrained := [name for name in summary.attributes if name not in engine.assets.schema]:
        shown = ", ".join(untrained[:10]) + (", …" if len(untrained) > 10 else "")
        say(f"The model was not trained on these, and answers them from their names alone: {shown}.")
    tables = [format_table(*table(summary)) for table in (attribute_table, overall_table)]
    result = _Result(asdict(summary), [*tables, " ".join(remarks(summary))])
    if without_values:
        effect = effect_of_values(
            answer_again(without_values, cases, min_confidence), cases, without_values.assets, engine.assets
        )
        result.figures["added_values"] = {group: asdict(scores) for group, scores in effect.items()}
        result.paragraphs.append(format_table(*added_table(effect)))
    if other:
        theirs = answer_again(other, cases, min_confidence)
        score = micro([case.outcome for case in theirs])
        _compare(result, arguments, asdict(score), f"micro F1 {score.f1:.2f}", mcnemar(*map(_correct, (cases, theirs))))
    return result


def _of_questions(
    arguments: argparse.Namespace, questions: list[Question], engine: Engine, other: Engine | None
) -> _Result:
    if arguments.report:
        raise InputError("--report is for products.")
    if not (questions := [question for question in questions if question.answers is not None]):
        raise DataError(f"{arguments.data} has no answers to score.")
    ours, *theirs = (
        list(_shown(mark_answers(Extractor(model), questions, arguments.min_confidence), len(questions)))
        for model in filter(None, (engine, other))
    )
    scores = score_marks(ours)
    result = _Result({name: asdict(score) for name, score in scores.items()}, [format_table(*question_table(scores))])
    if theirs:
        score, test = score_marks(theirs[0])["all"], mcnemar(*([it.exact for it in own] for own in (ours, *theirs)))
        _compare(result, arguments, asdict(score), f"EM {score.exact_match:.2f} and F1 {score.f1:.2f}", test)
    return result


def _compare(result: _Result, arguments: argparse.Namespace, score: dict[str, Any], words: str, test: McNemar) -> None:
    result.figures["against"] = score | asdict(test)
    result.paragraphs.append(
        f"{arguments.against} has {words}. Only {arguments.model} is right on {test.only_first_right:,} cases, and "
        f"only {arguments.against} on {test.only_second_right:,}. McNemar's p = {test.p:.3g}."
    )


def _correct(cases: Iterable[Case]) -> list[bool]:
    return [case.outcome.correct for case in cases]


def _shown(items: Iterable[_Item], total: int) -> Iterable[_Item]:
    return tqdm(items, total=total, unit=" rows", disable=None, leave=False)

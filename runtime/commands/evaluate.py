"""ave-eval"""

import argparse
import json
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from tqdm import tqdm

from runtime.catalogue.product import Product, merge_products
from runtime.catalogue.question import Question
from runtime.catalogue.reading import Catalogue, read_catalogue
from runtime.catalogue.values import read_values
from runtime.catalogue.writing import whole_file
from runtime.commands import shell
from runtime.commands.shell import say
from runtime.errors import DataError, InputError
from runtime.evaluation.cell_summary import cell_table, headline, source_table, summarise_cells, threshold_table
from runtime.evaluation.cells import fill_cells, was_trained_on
from runtime.evaluation.evaluating import answer_again, evaluate
from runtime.evaluation.questions import mark_answers, question_table
from runtime.evaluation.report import render_report
from runtime.evaluation.scoring import Outcome, micro
from runtime.evaluation.significance import McNemar, mcnemar
from runtime.evaluation.squad import score_marks
from runtime.evaluation.summary import added_table, attribute_table, effect_of_values, overall_table, remarks, summarise
from runtime.extractor import Extractor
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import CELL_CONFIDENCE
from runtime.tabulating import format_table

_Item = TypeVar("_Item")
_SPANS = "Span scores, as in the papers: exact match, on the values that stand in the text."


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
    add("--keep-trained", action="store_true", help="also score the products that the model was trained on")
    shell.add_column_options(parser)
    shell.add_model_options(parser)
    shell.add_confidence_option(parser)
    return shell.run(parser, _evaluate, argv)


def _evaluate(arguments: argparse.Namespace) -> None:
    shell.check_apart(arguments.data, arguments.values, report=arguments.report)
    engine = Engine.load(arguments.model, arguments.device, arguments.threads)
    other = arguments.against and Engine.load(arguments.against, arguments.device, arguments.threads)
    values = read_values(arguments.values) if arguments.values else {}
    with_values = engine.with_values(values) if values else engine
    choice = shell.model_column_choice(arguments, with_values.assets)
    catalogue = read_catalogue(arguments.data, choice, arguments.attributes)
    say("\n".join(catalogue.notes))
    if catalogue.questions is None:
        result = _of_products(arguments, catalogue, with_values, engine if values else None, other)
    else:
        result = _of_questions(arguments, catalogue.questions, with_values, other)
    print(json.dumps(result.figures, indent=2) if arguments.json else "\n\n".join(result.paragraphs))


def _of_products(
    arguments: argparse.Namespace,
    catalogue: Catalogue,
    engine: Engine,
    without_values: Engine | None,
    other: Engine | None,
) -> _Result:
    assets, given = engine.assets, arguments.min_confidence
    labelled = [product for product in catalogue.products if product.labels]
    if not labelled:
        raise DataError(f"{arguments.data} has no labels to score.")
    if catalogue.row_per_cell:
        labelled = list(merge_products(labelled, assets.schema))
    products, left_out, notes = _untrained(arguments, labelled, engine, other)
    names = dict.fromkeys(name for product in products for name in product.labels)
    if unknown := [name for name in names if name not in assets.schema]:
        shown = ", ".join(unknown[:10]) + (", …" if len(unknown) > 10 else "")
        notes.append(f"The model was not trained on these, and answers them from their names alone: {shown}.")
    for note in notes:
        say(note)

    with whole_file(arguments.report) if arguments.report else nullcontext() as page:
        cells = [cell for own in _shown(fill_cells(engine, products), len(products)) for cell in own]
        cases = [case for own in _shown(evaluate(engine, products, given or 0), len(products)) for case in own]
        filled = summarise_cells(cells, assets.profile.commonest, CELL_CONFIDENCE if given is None else given)
        summary = summarise(cases, assets)
        if page:
            html = render_report(Path(arguments.data).name, notes, filled, cells, summary)
            page.write_text(html, encoding="utf-8", errors="replace")

    tables = [format_table(*table(filled)) for table in (cell_table, source_table, threshold_table)]
    fill = _Result(asdict(filled), ["\n".join(headline(filled)), *tables])
    tables = [format_table(*table(summary)) for table in (attribute_table, overall_table)]
    spans = _Result(asdict(summary), [_SPANS, *tables, " ".join(remarks(summary))])
    if without_values:
        before = answer_again(without_values, cases, given or 0)
        effect = effect_of_values(before, cases, without_values.assets, assets)
        spans.figures["added_values"] = {group: asdict(scores) for group, scores in effect.items()}
        spans.paragraphs.append(format_table(*added_table(effect)))
    if other:
        theirs = [cell.outcome() for own in fill_cells(other, products) for cell in own]
        _compare_outcomes(fill, arguments, [cell.outcome() for cell in cells], theirs)
        theirs = [case.outcome for case in answer_again(other, cases, given or 0)]
        _compare_outcomes(spans, arguments, [case.outcome for case in cases], theirs)
    figures = {"fill": fill.figures, "trained_products_left_out": left_out, **spans.figures}
    return _Result(figures, fill.paragraphs + spans.paragraphs)


def _untrained(
    arguments: argparse.Namespace, products: list[Product], engine: Engine, other: Engine | None
) -> tuple[list[Product], int | None, list[str]]:
    """The products that neither model was trained on, how many others there are if that is known, and notes."""
    if arguments.keep_trained:
        return products, 0, ["Products that the model was trained on are scored too, which flatters it."]
    models = {arguments.model: engine.assets} | ({arguments.against: other.assets} if other else {})
    kept = [it for it in products if not any(was_trained_on(it, assets) for assets in models.values())]
    who = "one of the models" if other else "the model"
    if not kept:
        raise DataError(
            f"{arguments.data} has only products that {who} was trained on, so its scores would say nothing of new "
            "ones. Give products that you kept out of training, or pass --keep-trained."
        )
    left_out = len(products) - len(kept)
    notes = [f"Left out {left_out:,} of {len(products):,} products, which {who} was trained on."] if left_out else []
    no_record = [name for name, assets in models.items() if assets.trained_texts is None]
    for name in no_record:
        notes.append(f"{name} does not record which products it was trained on, so they could not be left out.")
    return kept, None if no_record else left_out, notes


def _of_questions(
    arguments: argparse.Namespace, questions: list[Question], engine: Engine, other: Engine | None
) -> _Result:
    if arguments.report:
        raise InputError("--report is for products.")
    if not (questions := [question for question in questions if question.answers is not None]):
        raise DataError(f"{arguments.data} has no answers to score.")
    ours, *theirs = (
        list(_shown(mark_answers(Extractor(model), questions, arguments.min_confidence or 0), len(questions)))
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


def _compare_outcomes(
    result: _Result, arguments: argparse.Namespace, ours: Sequence[Outcome], theirs: Sequence[Outcome]
) -> None:
    score, test = micro(theirs), mcnemar(*([outcome.correct for outcome in own] for own in (ours, theirs)))
    _compare(result, arguments, asdict(score), f"micro F1 {score.f1:.2f}", test)


def _shown(items: Iterable[_Item], total: int) -> Iterable[_Item]:
    return tqdm(items, total=total, unit=" rows", disable=None, leave=False)

"""A whole evaluation: from a model and labelled data to figures and tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from runtime.catalogue.columns import ColumnChoice, checked_names, choose_columns
from runtime.catalogue.product import Product, merge_products
from runtime.catalogue.question import Question
from runtime.catalogue.reading import Catalogue, read_catalogue
from runtime.pipeline.jobs import CELL_CONFIDENCE
from runtime.catalogue.sources import Data, is_path
from runtime.catalogue.values import as_values
from runtime.catalogue.writing import whole_file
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
from runtime.pipeline.jobs import checked_confidence
from runtime.tabulating import format_table

_SPANS = "Span scores, as in the papers: exact match, on the values that stand in the text."


@dataclass(frozen=True)
class Evaluation:
    figures: dict[str, Any]
    """What `ave-eval --json` prints."""
    paragraphs: list[str]

    def __str__(self) -> str:
        return "\n\n".join(self.paragraphs)

    __repr__ = __str__


@dataclass(frozen=True, kw_only=True)
class Options:
    model: str
    data: Data
    choice: ColumnChoice
    attributes: Sequence[str] | None = None
    values: Data = None
    against: str | None = None
    min_confidence: float | None = None
    keep_trained: bool = False
    report: Path | None = None
    device: str = "auto"
    threads: int | None = None
    log: Callable[[str], object] = lambda _: None
    progress: Callable[[Iterable[Any], int], Iterable[Any]] = lambda items, _total: items

    @property
    def data_name(self) -> str:
        return str(self.data) if is_path(self.data) else "The data"


def score(
    model: str | PathLike[str],
    data: Data,
    *,
    attributes: Iterable[str] | None = None,
    values: Data = None,
    against: str | PathLike[str] | None = None,
    min_confidence: float | None = None,
    keep_trained: bool = False,
    report: str | PathLike[str] | None = None,
    text_columns: Sequence[str] = (),
    category_column: str | None = None,
    attribute_columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    device: str = "auto",
    threads: int | None = None,
    log: Callable[[str], object] = lambda _: None,
) -> Evaluation:
    """Score a model folder on a file, a folder, a DataFrame or a list of those. The options are those of `ave-eval`."""
    if not is_path(model):
        raise InputError(f"model must be the path of a model folder, not {model!r:.60}.")
    if report and any(is_path(it) and Path(it).resolve() == Path(report).resolve() for it in (data, values)):
        raise InputError(f"The report {report} is a file that this call also reads. Choose another.")
    return run_evaluation(
        Options(
            model=fspath(model),
            data=data,
            choice=choose_columns(text_columns, category_column, attribute_columns, encoding, sheet),
            attributes=checked_names(attributes, "attributes"),
            values=values,
            against=fspath(against) if against else None,
            min_confidence=None if min_confidence is None else checked_confidence(min_confidence),
            keep_trained=keep_trained,
            report=Path(report) if report else None,
            device=device,
            threads=threads,
            log=log,
        )
    )


def run_evaluation(options: Options) -> Evaluation:
    engine = Engine.load(options.model, options.device, options.threads)
    other = Engine.load(options.against, options.device, options.threads) if options.against else None
    values = as_values(options.values, options.choice.encoding)
    with_values = engine.with_values(values) if values else engine
    assets = with_values.assets
    choice = replace(options.choice, attributes=assets.schema.attributes, trained=assets.profile.columns)
    catalogue = read_catalogue(options.data, choice, options.attributes)
    options.log("\n".join(catalogue.notes))
    if catalogue.questions is None:
        return _of_products(options, catalogue, with_values, engine if values else None, other)
    return _of_questions(options, catalogue.questions, with_values, other)


def _of_products(
    options: Options,
    catalogue: Catalogue,
    engine: Engine,
    without_values: Engine | None,
    other: Engine | None,
) -> Evaluation:
    assets, given = engine.assets, options.min_confidence
    labelled = [product for product in catalogue.products if product.labels]
    if not labelled:
        raise DataError(f"{options.data_name} has no labels to score.")
    if catalogue.row_per_cell:
        labelled = list(merge_products(labelled, assets.schema))
    products, left_out, notes = _untrained(options, labelled, engine, other)
    names = dict.fromkeys(name for product in products for name in product.labels)
    if unknown := [name for name in names if name not in assets.schema]:
        shown = ", ".join(unknown[:10]) + (", …" if len(unknown) > 10 else "")
        notes.append(f"The model was not trained on these, and answers them from their names alone: {shown}.")
    for note in notes:
        options.log(note)

    with whole_file(options.report) if options.report else nullcontext() as page:
        cells = [cell for own in options.progress(fill_cells(engine, products), len(products)) for cell in own]
        cases = [
            case for own in options.progress(evaluate(engine, products, given or 0), len(products)) for case in own
        ]
        filled = summarise_cells(cells, assets.profile.commonest, CELL_CONFIDENCE if given is None else given)
        summary = summarise(cases, assets)
        if page:
            html = render_report(Path(options.data_name).name, notes, filled, cells, summary)
            page.write_text(html, encoding="utf-8", errors="replace")

    tables = [format_table(*table(filled)) for table in (cell_table, source_table, threshold_table)]
    fill = Evaluation(asdict(filled), ["\n".join(headline(filled)), *tables])
    tables = [format_table(*table(summary)) for table in (attribute_table, overall_table)]
    spans = Evaluation(asdict(summary), [_SPANS, *tables, " ".join(remarks(summary))])
    if without_values:
        before = answer_again(without_values, cases, given or 0)
        effect = effect_of_values(before, cases, without_values.assets, assets)
        spans.figures["added_values"] = {group: asdict(scores) for group, scores in effect.items()}
        spans.paragraphs.append(format_table(*added_table(effect)))
    if other:
        theirs = [cell.outcome() for own in fill_cells(other, products) for cell in own]
        _compare_outcomes(fill, options, [cell.outcome() for cell in cells], theirs)
        theirs = [case.outcome for case in answer_again(other, cases, given or 0)]
        _compare_outcomes(spans, options, [case.outcome for case in cases], theirs)
    figures = {"fill": fill.figures, "trained_products_left_out": left_out, **spans.figures}
    return Evaluation(figures, fill.paragraphs + spans.paragraphs)


def _untrained(
    options: Options, products: list[Product], engine: Engine, other: Engine | None
) -> tuple[list[Product], int | None, list[str]]:
    """The products that neither model was trained on, how many others there are if that is known, and notes."""
    if options.keep_trained:
        return products, 0, ["Products that the model was trained on are scored too, which flatters it."]
    models = {options.model: engine.assets} | ({options.against: other.assets} if other else {})
    kept = [it for it in products if not any(was_trained_on(it, assets) for assets in models.values())]
    who = "one of the models" if other else "the model"
    if not kept:
        raise DataError(
            f"{options.data_name} has only products that {who} was trained on, so its scores would say nothing of new "
            "ones. Give products that you kept out of training, or pass --keep-trained."
        )
    left_out = len(products) - len(kept)
    notes = [f"Left out {left_out:,} of {len(products):,} products, which {who} was trained on."] if left_out else []
    no_record = [name for name, assets in models.items() if assets.trained_texts is None]
    for name in no_record:
        notes.append(f"{name} does not record which products it was trained on, so they could not be left out.")
    return kept, None if no_record else left_out, notes


def _of_questions(options: Options, questions: list[Question], engine: Engine, other: Engine | None) -> Evaluation:
    if options.report:
        raise InputError("--report is for products.")
    if not (questions := [question for question in questions if question.answers is not None]):
        raise DataError(f"{options.data_name} has no answers to score.")
    ours, *theirs = (
        list(options.progress(mark_answers(Extractor(model), questions, options.min_confidence or 0), len(questions)))
        for model in filter(None, (engine, other))
    )
    scores = score_marks(ours)
    result = Evaluation(
        {name: asdict(score) for name, score in scores.items()}, [format_table(*question_table(scores))]
    )
    if theirs:
        score, test = score_marks(theirs[0])["all"], mcnemar(*([it.exact for it in own] for own in (ours, *theirs)))
        _compare(result, options, asdict(score), f"EM {score.exact_match:.2f} and F1 {score.f1:.2f}", test)
    return result


def _compare(result: Evaluation, options: Options, score: dict[str, Any], words: str, test: McNemar) -> None:
    result.figures["against"] = score | asdict(test)
    result.paragraphs.append(
        f"{options.against} has {words}. Only {options.model} is right on {test.only_first_right:,} cases, and "
        f"only {options.against} on {test.only_second_right:,}. McNemar's p = {test.p:.3g}."
    )


def _compare_outcomes(result: Evaluation, options: Options, ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> None:
    score, test = micro(theirs), mcnemar(*([outcome.correct for outcome in own] for own in (ours, theirs)))
    _compare(result, options, asdict(score), f"micro F1 {score.f1:.2f}", test)

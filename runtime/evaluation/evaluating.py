"""The spans of a model and of the dictionary against labelled products."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import tee
from statistics import fmean

from runtime.catalogue.product import AlignedProduct, Product, align_product, merge_products
from runtime.evaluation.dictionary import look_up
from runtime.evaluation.scoring import Outcome, judge, judge_span
from runtime.model.assets import Assets
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import EXTRACT, JobMaker
from runtime.span import Span
from runtime.values.labels import Label

GROUPS = ("seen values", "unseen values", "unseen attributes", "no value")
_BINS = 10


@dataclass(frozen=True, slots=True)
class Case:
    """One labelled cell, and what became of it."""

    item: AlignedProduct
    attribute: str
    group: str
    span: Span | None
    outcome: Outcome
    dictionary: Outcome


@dataclass(frozen=True, slots=True)
class Bin:
    """The answers whose confidence falls in one tenth of the range."""

    answers: int
    confidence: float
    precision: float


def evaluate(engine: Engine, products: Iterable[Product], min_confidence: float = 0) -> Iterator[list[Case]]:
    """Each product's cases. Blanks are not scored, and labels count as they do in training."""
    assets = engine.assets
    located = (
        align_product(product, assets.knowledge, assets.profile.fields)
        for product in merge_products(products, assets.schema)
    )
    return _answer(engine, located, min_confidence)


def answer_again(engine: Engine, cases: Sequence[Case], min_confidence: float = 0) -> list[Case]:
    """The same cells with the same gold, in the same order, by another model."""
    items = {id(case.item): case.item for case in cases}.values()
    return [case for own in _answer(engine, items, min_confidence) for case in own]


def _answer(engine: Engine, items: Iterable[AlignedProduct], min_confidence: float) -> Iterator[list[Case]]:
    ours, theirs = tee(items)
    maker = JobMaker(engine.assets.schema, min_confidence, fills=True)
    found = engine.stream((maker.product(it.product.text, it.labels, it.product.category) for it in theirs), EXTRACT)
    return (to_cases(item, result.best(), engine.assets) for result, item in zip(found, ours, strict=True))


def to_cases(item: AlignedProduct, spans: Mapping[str, Span | None], assets: Assets) -> list[Case]:
    known = look_up(item.document, assets.knowledge)
    cases = []
    for attribute, span in spans.items():
        gold = item.product.labels[attribute].values if item.labels[attribute].has_value else ()
        name = assets.schema.canonical(attribute)
        baseline = judge(attribute, gold, *filter(None, [known.get(name)]))
        group = _group(name, item.labels[attribute], assets)
        cases.append(Case(item, attribute, group, span, judge_span(attribute, gold, span), baseline))
    return cases


def _group(attribute: str, label: Label, assets: Assets) -> str:
    if attribute not in assets.schema:
        return "unseen attributes"
    if not label.has_value:
        return "no value"
    seen = any(assets.knowledge.spelling(attribute, value.key) for value in label.mentions)
    return "seen values" if seen else "unseen values"


def reliability(answers: Iterable[tuple[float, bool]]) -> list[Bin]:
    """Bins of equal width for (confidence, right) pairs. Empty ones are left out."""
    bins = defaultdict(list)
    for confidence, right in answers:
        bins[min(int(confidence * _BINS), _BINS - 1)].append((confidence, right))
    return [Bin(len(pairs), *map(fmean, zip(*pairs, strict=True))) for _, pairs in sorted(bins.items())]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The expected calibration error: the mean gap between confidence and precision."""
    gaps = sum(each.answers * abs(each.confidence - each.precision) for each in bins)
    return gaps / max(sum(each.answers for each in bins), 1)

"""A model and the dictionary against labelled products."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import tee
from statistics import fmean

from runtime.catalogue.labels import Labelled, Located, locate_labels
from runtime.catalogue.product import Product, merge_products
from runtime.evaluation.dictionary import look_up
from runtime.evaluation.scoring import Outcome, judge, judge_span
from runtime.extractor import Extractor
from runtime.lexicon import Lexicon
from runtime.span import Span

GROUPS = ("seen values", "unseen values", "unseen attributes", "no value")
_BINS = 10


@dataclass(frozen=True, slots=True)
class Case:
    """One labelled cell, and what became of it."""

    labelled: Labelled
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


def evaluate(extractor: Extractor, products: Iterable[Product], min_confidence: float = 0) -> Iterator[list[Case]]:
    """Each product's cases. Blanks are not scored, and labels count as they do in training."""
    lexicon = extractor.lexicon
    located = (
        locate_labels(product, lexicon.knowledge, lexicon.settings.fields)
        for product in merge_products(products, lexicon.schema)
    )
    return _answer(extractor, located, min_confidence)


def answer_again(extractor: Extractor, cases: Sequence[Case], min_confidence: float = 0) -> list[Case]:
    """The same cells with the same gold, in the same order, by another model."""
    items = {id(case.labelled): case.labelled for case in cases}.values()
    return [case for own in _answer(extractor, items, min_confidence) for case in own]


def _answer(extractor: Extractor, items: Iterable[Labelled], min_confidence: float) -> Iterator[list[Case]]:
    ours, theirs = tee(items)
    found = extractor.extract_each(((item.product.text, item.cells) for item in theirs), min_confidence=min_confidence)
    return (to_cases(item, spans, extractor.lexicon) for spans, item in zip(found, ours, strict=True))


def to_cases(item: Labelled, spans: Mapping[str, Span | None], lexicon: Lexicon) -> list[Case]:
    known = look_up(item.document, lexicon.knowledge)
    cases = []
    for attribute, span in spans.items():
        gold = item.product.labels[attribute] if item.cells[attribute] else ()
        name = lexicon.schema.canonical(attribute)
        baseline = judge(attribute, gold, *filter(None, [known.get(name)]))
        group = _group(name, item.cells[attribute], lexicon)
        cases.append(Case(item, attribute, group, span, judge_span(attribute, gold, span), baseline))
    return cases


def _group(attribute: str, cell: Sequence[Located], lexicon: Lexicon) -> str:
    if attribute not in lexicon.schema:
        return "unseen attributes"
    if not cell:
        return "no value"
    seen = any(lexicon.knowledge.spelling(attribute, value.key) for value in cell)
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

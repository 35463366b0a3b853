"""`fill` against the shop's own cells. A label that is not in the text counts like any other."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee

import regex

from runtime.catalogue.product import Product
from runtime.evaluation.scoring import Outcome
from runtime.model.assets import Assets
from runtime.pipeline.constraints import constrain_values
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import CELL_CONFIDENCE, FILL, Constraints, Job, JobMaker
from runtime.text.document import read_document
from runtime.value import Value
from runtime.values.labels import Label
from runtime.values.spelling import split_cell

_PUNCTUATION = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


@dataclass(frozen=True, slots=True)
class Cell:
    """One cell that the shop filled or marked absent, and what `fill` would put there."""

    product: Product
    attribute: str
    gold: tuple[str, ...]
    value: Value | None
    right: bool
    is_wild_guess: bool = False
    """Whether a table leaves it out, however sure, since the text does not tell the attribute."""

    @property
    def highest_minimum(self) -> float:
        """The highest minimum confidence at which a table gets the value."""
        if self.value is None:
            return -math.inf
        return math.nextafter(CELL_CONFIDENCE, 0) if self.is_wild_guess else self.value.confidence

    def outcome(self) -> Outcome:
        return Outcome(self.attribute, bool(self.gold), self.value is not None, self.right)


def match_key(value: str) -> str:
    """Letter case is ignored, and each run of other characters than letters and digits is one space."""
    return _PUNCTUATION.sub(" ", value.casefold()).strip() or value.strip()


def matches(answer: str | None, gold: Sequence[str]) -> bool:
    return answer is not None and match_key(answer) in map(match_key, gold)


def was_trained_on(product: Product, assets: Assets) -> bool:
    """False also for a model that keeps no record."""
    record = assets.trained_texts
    return record is not None and read_document(product.text, assets.profile.fields) in record


def fill_cells(engine: Engine, products: Iterable[Product]) -> Iterator[list[Cell]]:
    """Each product's cells. The model gets its text and category, and none of its cells."""
    schema, separators = engine.assets.schema, engine.assets.profile.separators
    maker = JobMaker(schema, fills=True)

    def job(product: Product) -> Job:
        # Attributes compete for words, so it is asked for all that a table's row would be.
        usual = maker.product(product.text, None, product.category)
        untrained = {name: name for name in product.labels if name not in schema}
        return usual._replace(names={**usual.names, **untrained})

    ours, theirs = tee(products)
    for result, product in zip(engine.stream(map(job, theirs), FILL), ours, strict=True):
        cells, wild = [], _wild_guesses(result.values, product, engine)
        for name, label in product.labels.items():
            attribute = schema.canonical(name)
            gold, value = _gold(label, separators.get(attribute)), result.values.get(attribute)
            right = matches(value.value if value else None, gold)
            cells.append(Cell(product, attribute, gold, value, right, attribute in wild))
        yield cells


def _wild_guesses(values: dict[str, Value | None], product: Product, engine: Engine) -> set[str]:
    """The attributes whose values reach a table's minimum confidence, and are held back all the same."""
    if not (assets := engine.assets).unpredictable:
        return set()
    job = Job(product.text, {name: name for name in values}, Constraints(CELL_CONFIDENCE))
    reviewed = engine.fill_task.reviewed(read_document(product.text, assets.profile.fields))
    held_back = constrain_values(values, job, None, assets, reviewed).held_back
    return {name for name, value, _ in held_back if value.confidence >= CELL_CONFIDENCE}


def _gold(label: Label, separator: str | None) -> tuple[str, ...]:
    """A table's cell is split as its column was in training. Where that showed no lists, the whole cell counts too."""
    if label.cell is None:
        return label.values
    return tuple(dict.fromkeys(split_cell(label.cell, separator) if separator else [label.cell, *label.values]))

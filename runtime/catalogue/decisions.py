"""What the review file's decisions mean for a product's cells."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, cached_property
from typing import Self, TypeAlias

from runtime.catalogue.layouts import Layout
from runtime.catalogue.layouts.base import NO_VALUE
from runtime.catalogue.names import name_resolver
from runtime.catalogue.nulls import is_null_marker
from runtime.catalogue.product import text_id
from runtime.catalogue.review_file import ReviewFile
from runtime.catalogue.review_line import SEPARATOR, ProductKey, ReviewError, ReviewLine, key_of, split_values
from runtime.catalogue.review_matching import match_lines, note_matching
from runtime.errors import AveError
from runtime.pipeline.jobs import Allowed, HeldBack, Job, Result
from runtime.schema import fold_name
from runtime.span import Span
from runtime.tabulating import counted
from runtime.text.document import Text, named_fields, value_key
from runtime.value import Source, Value
from runtime.values.labels import Label


@dataclass(frozen=True, slots=True)
class CellDecision:
    """All that was decided about one attribute of one product."""

    lines: tuple[ReviewLine, ...]
    settling: ReviewLine | None
    """The line that was accepted or corrected."""
    values: tuple[str, ...]
    """What that line puts in the cell. There are none if it says that the product has no value."""
    rejected: frozenset[str]
    """By `value_key`."""
    attribute: str
    """The lines may have other names for it."""

    @classmethod
    def of(cls, lines: Iterable[ReviewLine], attribute: str = "") -> Self:
        lines = tuple(lines)
        settling = [line for line in lines if line.correction or line.decision == "accept"]
        values = _settled_values(settling[0]) if settling else ()
        disagree = any(keys_of(_settled_values(line)) != keys_of(values) for line in settling[1:])
        if disagree or any(one.key == it.key and it not in settling for one in settling for it in lines):
            told = "; ".join(dict.fromkeys(map(_in_words, lines)))
            cell = f"{lines[0].attribute} of {lines[0].id}"
            raise ReviewError(f"In the review file, the decisions on {cell} disagree: {told}. Keep one.")
        wrong = (line for line in lines if line.correction or line.decision == "reject")
        rejected = keys_of(value for line in wrong for value in split_values(line.value)) - keys_of(values)
        return cls(lines, settling[0] if settling else None, values, rejected, attribute or lines[0].attribute)

    @property
    def label(self) -> Label:
        """Of a settled cell. As in a table, only the whole column tells whether "Navy, White" is a list."""
        label = Label.of(*self.values, author="reviewer")
        return replace(label, cell=self.values[0]) if len(self.values) == 1 else label

    def rejects(self, values: Iterable[str]) -> bool:
        return not self.rejected.isdisjoint(map(key_of, values))

    def value(self, text: Text) -> Value | None:
        if not (line := self.settling) or not self.values:
            return None
        source: Source = "copied"
        span = None if line.source == "converted" and not line.correction else find_words(text, self.values[0])
        if span is None and not line.correction and line.text:
            span, source = find_words(text, line.text), "copied" if line.source == "copied" else "converted"
        span = span and replace(span, value=self.values[0])
        return Value(self.values[0], self.values, 1.0, source if span else "inferred", span)


ProductDecisions: TypeAlias = Mapping[str, CellDecision]
"""By the attribute's folded name."""


class DecisionReader:
    """Finds the cells of a table that the lines of a review file mean."""

    def __init__(self, layout: Layout, attributes: Sequence[str], canonical: Callable[[str], str]) -> None:
        """`attributes` are those that may be asked for, in the spelling that `canonical` gives."""
        self._layout, self._attributes, self._canonical = layout, attributes, canonical

    def read(self, review: ReviewFile, notify: Callable[[str], None]) -> dict[ProductKey, ProductDecisions]:
        if not (lines := [line for line in review.lines() if line.is_decided]):
            return {}
        matched = self._match(lines, _product_keys(self._layout))
        notify(f"{review.path} has {counted(len(lines), 'decision')}.{note_matching(lines, matched)}")
        if not self._layout.names_what_it_asks:
            known = [*self._attributes, *map(self._resolve, self._layout.attribute_aliases())]
            for name in sorted({self._resolve(line.attribute) for line in lines} - {*known}):
                hint = "".join(f" Did you mean {it!r}?" for it in get_close_matches(name, known, 1))
                notify(f"{review.path} decides on {name!r}, which is no column and no attribute of the model.{hint}")
        return {product: decide_cells(own, self._resolve) for product, own in matched.items()}

    def decide(self, lines: Iterable[ReviewLine], products: Iterable[ProductKey]) -> dict[ProductKey, ProductDecisions]:
        return {product: decide_cells(own, self._resolve) for product, own in self._match(lines, products).items()}

    def _match(self, lines: Iterable[ReviewLine], products: Iterable[ProductKey]) -> dict[ProductKey, list[ReviewLine]]:
        return match_lines(list(lines), products, self._layout.other_ids(), self._resolve)

    @cached_property
    def _resolve(self) -> Callable[[str], str]:
        canonical = self._canonical
        if self._layout.names_what_it_asks:
            return canonical
        names = self._layout.names
        aliases = {alias: names.find(it) for alias, it in self._layout.attribute_aliases().items() if alias.strip()}
        resolve = name_resolver(self._attributes, aliases)
        return cache(lambda name: resolve(names.find(name)))


def decide_cells(lines: Iterable[ReviewLine], resolve: Callable[[str], str]) -> dict[str, CellDecision]:
    """From the lines of one product. `resolve` gives the attribute that a line's name means."""
    cells = defaultdict(list)
    for line in lines:
        if line.is_decided:
            cells[fold_name(resolve(line.attribute))].append(line)
    return {name: CellDecision.of(own, resolve(own[0].attribute)) for name, own in cells.items()}


def _product_keys(layout: Layout) -> Iterator[ProductKey]:
    """Of the rows that have a text. The rows that continue a Shopify product have none."""
    for row in layout.table.rows():
        try:
            text = "" if row.problem else layout.text(row)
            if any(part for _, part in named_fields(text)):
                yield ProductKey(layout.product_id(row), text_id(text))
        except AveError:
            continue  # It is reported when its turn comes.


def instruct(job: Job, decided: ProductDecisions) -> Job:
    """The job, told of the values that were settled and of those that were rejected."""
    if not decided:
        return job
    cells = [(own, cell) for own in job.names.values() if (cell := decided.get(fold_name(own)))]
    known = {own: cell.label for own, cell in cells if cell.values}
    rejected = {own: cell.rejected for own, cell in cells if cell.rejected}
    return job._replace(known={**job.known, **known}, constraints=job.constraints._replace(rejected=rejected))


def obey(result: Result, job: Job, decided: ProductDecisions) -> Result:
    """The result with the settled values in place of the model's, and with no rejected one."""
    spans, values, held_back = dict(result.spans), dict(result.cells()), list(result.held_back)
    for name, attribute in job.names.items():
        if not (cell := decided.get(fold_name(attribute))):
            continue
        held_back = [it for it in held_back if it.name != name or not (cell.settling or cell.rejects(it.value.values))]
        if cell.settling:
            value = values[name] = cell.value(job.text)
            if value and (allowed := job.constraints.allowed.get(name)):
                values[name] = in_allowed_spelling(value, allowed)
                held_back += [] if values[name] else [HeldBack(name, value, allowed.reason)]
        elif (value := values.get(name)) and cell.rejects(value.values):
            values[name] = None
        if name in spans:
            chosen = [value.evidence] if (value := values.get(name)) and value.evidence else []
            spans[name] = chosen if cell.settling else [it for it in spans[name] if not cell.rejects([it.value])]
    return result._replace(spans=spans, values=values, held_back=held_back)


def contradicts(cell: CellDecision, filled: Label) -> bool:
    return not same_cell(cell.values, filled.values) if cell.settling else cell.rejects(filled.values)


def in_allowed_spelling(value: Value, allowed: Allowed) -> Value | None:
    spelled = tuple(allowed.values.get(value_key(it), "") for it in value.values)
    return replace(value, value=spelled[0], values=spelled) if all(spelled) else None


def find_words(text: Text, words: str) -> Span | None:
    """Their first place in the text, in any letter case."""
    fields = [(name, part) for name, part in named_fields(text) if words.lower() in part.lower()]
    for name, part in fields:
        if found := re.search(rf"(?<![^\W_]){re.escape(words)}(?![^\W_])", part, re.IGNORECASE):
            return Span(found[0], found.start(), found.end(), name, words, 1.0)
    return None


def keys_of(values: Iterable[str]) -> frozenset[str]:
    return frozenset(map(key_of, values))


def same_cell(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether the words are the same. A shop may change a cell's case, punctuation and separators on import."""
    first, second = (sorted(re.findall(r"[^\W_]+", " ".join(values).casefold())) for values in (one, other))
    return first == second


def _settled_values(line: ReviewLine) -> tuple[str, ...]:
    if not line.correction:
        return split_values(line.value)
    # A person may leave out the separator's space, and has many words for no value.
    typed = split_values(line.correction.replace(";", SEPARATOR))
    return tuple(it for it in typed if it.casefold() not in NO_VALUE and not is_null_marker(it))


def _in_words(line: ReviewLine) -> str:
    return f"correct to {line.correction!r:.40}" if line.correction else f"{line.decision} {line.value!r:.40}"

"""A file of labelled products or questions, for training and evaluating."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from runtime.catalogue.attribute_choice import reasons_to_leave
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats.table import Row
from runtime.catalogue.layouts import Layout, Long, Native, Questions, Wide, find_layout
from runtime.catalogue.names import plain
from runtime.catalogue.product import Product
from runtime.catalogue.question import Question
from runtime.catalogue.sources import Data, is_path, list_sources, open_source
from runtime.errors import AveError, DataError
from runtime.model.profile import TrainedColumns
from runtime.schema import Schema
from runtime.tabulating import counted

_MAX_PROBLEMS = 10
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Catalogue:
    products: list[Product]
    notes: list[str]
    """How the file was read: which columns were taken, and why the others were left."""
    questions: list[Question] | None = None
    """Set, in place of the products, for a file of questions."""
    columns: TrainedColumns = field(default_factory=TrainedColumns)
    row_per_cell: bool = False
    """Whether one product is spread over several of `products`."""
    aliases: dict[str, str] = field(default_factory=dict, compare=False)
    """The other names that a review file may have for the attributes."""
    other_ids: dict[str, str] = field(default_factory=dict, compare=False)
    """And for the products."""


class _Part(NamedTuple):
    """What one file or frame holds."""

    layout: Layout
    products: list[Product]
    questions: list[Question] | None = None
    other_ids: Mapping[str, str] = {}


def read_catalogue(
    data: Data, choice: ColumnChoice, only: Sequence[str] | None = None, unlabelled: Collection[str] = ()
) -> Catalogue:
    """Read every row, or refuse with the bad ones. `only` names the attributes to take, whatever they hold.

    The `unlabelled` attributes are taken even if no row has a label for them.
    """
    choice = replace(choice, attributes=only or choice.attributes)
    sources, notes = list_sources(data)
    parts: list[_Part] = []
    found: dict[str, None] = {}
    for number, source in enumerate(sources, 1):
        # "Colour" in one file is the "Color" of an earlier one.
        parts.append(part := _read_part(source, replace(choice, attributes=[*choice.attributes, *found])))
        found |= {name: None for product in part.products for name in product.labels}
        label = "" if len(sources) == 1 else f"{source}: " if is_path(source) else f"Frame {number}: "
        notes += [label + part.layout.reading(), *part.layout.names.notes()]
    if any(part.questions is not None for part in parts):
        return _of_questions(parts, notes)
    products, layouts = [product for part in parts for product in part.products], [part.layout for part in parts]
    if only:
        where = f"{sources[0]}: " if len(sources) == 1 and is_path(sources[0]) else ""
        left = _left_by_user(list(found), only, unlabelled, where)
    else:
        # A column is judged by its cells in all the files together.
        judged = [product for part in parts if not isinstance(part.layout, Native) for product in part.products]
        left = reasons_to_leave(judged, choice.attributes, are_columns=not any(isinstance(it, Long) for it in layouts))
    for product in products:
        for name in left.keys() & product.labels.keys():
            del product.labels[name]
    for layout in layouts:
        left |= _empty_columns(layout, [*found, *unlabelled]) | layout.left_out
    first = layouts[0]
    columns = TrainedColumns(tuple(first.text_columns), bool(choice.text), first.category_column or choice.category)
    row_per_cell = any(isinstance(layout, Long) for layout in layouts)
    other_ids = {other: own for part in parts for other, own in part.other_ids.items()}
    aliases = {alias: it.names.find(name) for it in layouts for alias, name in it.attribute_aliases().items()}
    return Catalogue(
        products, notes + _notes(left), columns=columns, row_per_cell=row_per_cell, aliases=aliases, other_ids=other_ids
    )


def _read_part(source: Data, choice: ColumnChoice) -> _Part:
    with open_source(source, choice.hints) as table:
        layout = find_layout(table, choice)
        if isinstance(layout, Questions):
            return _Part(layout, [], _read_all(layout, layout.question))
        return _Part(layout, _read_all(layout, layout.product), other_ids=layout.other_ids())


def _of_questions(parts: Sequence[_Part], notes: list[str]) -> Catalogue:
    if any(part.questions is None for part in parts):
        raise DataError("Some of the data holds questions, and some products. A model learns one or the other.")
    questions = [question for part in parts for question in part.questions or ()]
    unlabelled = sum(question.answers is None for question in questions)
    left_out = [f"Left out: {counted(unlabelled, 'question')} with no label."] if unlabelled else []
    return Catalogue([], notes + left_out, questions)


def _empty_columns(layout: Layout, found: Collection[str]) -> dict[str, str]:
    others = (it for it in layout.table.columns if it not in (*layout.text_columns, layout.category_column))
    return {it: "empty" for it in others if type(layout) is Wide and layout.names.attribute(it) not in found}


def _read_all(layout: Layout, read: Callable[[Row], _Item]) -> list[_Item]:
    items, problems = [], []
    for row in layout.table.rows():
        try:
            if row.problem:
                raise DataError(row.problem)
            if layout.holds_product(row):
                items.append(read(row))
        except AveError as error:
            problems.append(f"row {row.number}: {str(error).rstrip('.')}")
    if problems:
        shown = "\n  ".join(problems[:_MAX_PROBLEMS])
        raise DataError(shown if len(problems) == 1 else f"{len(problems):,} rows cannot be read:\n  {shown}")
    return items


def _left_by_user(found: Sequence[str], only: Sequence[str], unlabelled: Collection[str], where: str) -> dict[str, str]:
    if missing := [name for name in only if plain(name) not in map(plain, [*found, *unlabelled])]:
        known = ", ".join(map(repr, Schema(found, {}).attributes[:40])) or "none"
        raise DataError(f"{where}No row has a label for {missing[0]!r}. The attributes are: {known}.")
    wanted = set(map(plain, only))
    return {name: "not in --attributes" for name in found if plain(name) not in wanted}


def _notes(left: dict[str, str]) -> list[str]:
    notes = []
    by_reason = defaultdict(list)
    for name, reason in left.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        more = f" and {len(names) - 60:,} more" if len(names) > 60 else ""
        notes.append(f"Left out, {reason}: {', '.join(names[:60])}{more}.")
    return notes

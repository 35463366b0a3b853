"""A file of labelled products or questions, for training and evaluating."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from runtime.catalogue.attribute_choice import reasons_to_leave
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import open_table
from runtime.catalogue.formats.table import Row
from runtime.catalogue.layouts import Layout, Long, Native, Questions, Wide, find_layout
from runtime.catalogue.names import plain
from runtime.catalogue.product import Product
from runtime.catalogue.question import Question
from runtime.errors import AveError, DataError
from runtime.model.profile import TrainedColumns
from runtime.schema import Schema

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


def read_catalogue(source: str | Path, choice: ColumnChoice, only: Sequence[str] | None = None) -> Catalogue:
    """Read every row, or refuse with the bad ones. `only` names the attributes to take, whatever they hold."""
    choice = replace(choice, attributes=only or choice.attributes)
    with open_table(source, choice.hints) as table:
        layout = find_layout(table, choice)
        if isinstance(layout, Questions):
            questions = _read_all(layout, layout.question)
            unlabelled = sum(question.answers is None for question in questions)
            left_out = [f"Left out: {unlabelled:,} questions that have no label."] if unlabelled else []
            return Catalogue([], [layout.reading(), *left_out], questions)
        products = _read_all(layout, layout.product)
        found = list({name: None for product in products for name in product.labels})
        if only:
            left = _left_by_user(found, only)
        elif isinstance(layout, Native):
            left = {}
        else:
            left = reasons_to_leave(products, choice.attributes, are_columns=not isinstance(layout, Long))
    for product in products:
        for name in left.keys() & product.labels.keys():
            del product.labels[name]
    if type(layout) is Wide:
        others = [column for column in table.columns if column not in (*layout.text_columns, layout.category_column)]
        left |= {column: "empty" for column in others if layout.names.attribute(column) not in found}
    columns = TrainedColumns(tuple(layout.text_columns), bool(choice.text), layout.category_column or choice.category)
    notes = _notes(layout, left | layout.left_out)
    return Catalogue(products, notes, columns=columns, row_per_cell=isinstance(layout, Long))


def _read_all(layout: Layout, read: Callable[[Row], _Item]) -> list[_Item]:
    items, problems = [], []
    for row in layout.table.rows():
        try:
            if row.problem:
                raise DataError(row.problem)
            items.append(read(row))
        except AveError as error:
            problems.append(f"row {row.number}: {str(error).rstrip('.')}")
    if problems:
        shown = "\n  ".join(problems[:_MAX_PROBLEMS])
        raise DataError(shown if len(problems) == 1 else f"{len(problems):,} rows cannot be read:\n  {shown}")
    return items


def _left_by_user(found: Sequence[str], only: Sequence[str]) -> dict[str, str]:
    if missing := [name for name in only if plain(name) not in map(plain, found)]:
        known = ", ".join(map(repr, Schema(found, {}).attributes[:40])) or "none"
        raise DataError(f"No row has a label for {missing[0]!r}. The attributes are: {known}.")
    wanted = set(map(plain, only))
    return {name: "not in --attributes" for name in found if plain(name) not in wanted}


def _notes(layout: Layout, left: dict[str, str]) -> list[str]:
    notes = [layout.reading(), *layout.names.notes()]
    by_reason = defaultdict(list)
    for name, reason in left.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        more = f" and {len(names) - 60:,} more" if len(names) > 60 else ""
        notes.append(f"Left out, {reason}: {', '.join(names[:60])}{more}.")
    return notes

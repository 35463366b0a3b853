"""What the columns of a table mean."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from runtime.catalogue.columns import ColumnChoice, named
from runtime.catalogue.formats.table import Changes, Row, Table, as_text, is_blank
from runtime.catalogue.names import AttributeNames
from runtime.catalogue.nulls import Nulls
from runtime.catalogue.product import Product, text_id
from runtime.errors import DataError
from runtime.pipeline.jobs import FILL, Allowed, Task
from runtime.text.document import Text, named_fields, read_document, value_key
from runtime.values.labels import ABSENT, UNKNOWN, Label

# "null" gets this far only where it is not a blank: in the AliExpress triples.
NO_VALUE = frozenset(["null", "n/a", "#n/a", "-"])
_ID_COLUMNS = ("sku", "handle", "url handle", "id", "product id", "productid", "item id", "item sku", "asin", "uuid")
_LIST_SEPARATOR = re.compile(r"[;|]|(?<!\d),|,(?!\d)")


class Filled(NamedTuple):
    """What goes into one blank."""

    values: Sequence[str]
    separator: str
    """What the column puts between several, for a layout that has no rule of its own."""

    @property
    def cell(self) -> str:
        return self.separator.join(self.values)


class Layout(ABC):
    description: ClassVar[str]
    names_what_it_asks: ClassVar[bool] = False
    """Whether each row names the attribute or the question to answer."""
    task: ClassVar[Task] = FILL
    paragraph_break: ClassVar[str] = "<br>"
    """Joins a text that is a list of strings. No value crosses this tag."""

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        self.table = table
        self.names = AttributeNames(choice.attributes, choice.mapped)
        self._nulls = Nulls(table)
        self.text_columns = self._find_text_columns(choice)
        self.category_column = self._find_category_column(choice)
        self.id_columns = self._find_id_columns()
        self.left_out: dict[str, str] = {}
        """The columns that cannot be attributes, each with the reason."""
        self.omitted_rows: dict[int, str] = {}
        """The changed rows that `changed_only` had to leave out, each with the reason."""

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        return choice.text_columns(self.table.columns)

    def _find_category_column(self, choice: ColumnChoice) -> str | None:
        return choice.category_column(self.table.columns)

    def _find_id_columns(self) -> list[str]:
        """The columns that may identify a product, the best first."""
        return [column for name in _ID_COLUMNS for column in named(self.table.columns, {name})]

    def reading(self) -> str:
        """How the file was understood."""
        columns = f"Text: {', '.join(self.text_columns)}. Category: {self.category_column or 'none'}."
        return f"Read as {self.description}. {columns}{self.table.origin()}"

    def cell(self, row: Row, column: str) -> Any:
        """A row's cell. It is "" if the row lacks it, or has a database's marker for a null."""
        cell = row.cells.get(column, "")
        return "" if self._nulls.is_null(cell, column) else cell

    def text(self, row: Row) -> Text:
        """The row's text. It raises an AveError for one that cannot be read."""
        if self.table.is_nested and not any(column in row.cells for column in self.text_columns):
            raise DataError(f"it has no {self.text_columns[0]!r}")
        fields: dict[str, str] = {}
        is_one_string = len(self.text_columns) == 1
        for column in self.text_columns:
            cell = self.cell(row, column)
            is_one_string &= not isinstance(cell, dict)
            for name, part in cell.items() if isinstance(cell, dict) else [(column, cell)]:
                fields[name] = _joined(part, name, self.paragraph_break)
        text: Text = fields[self.text_columns[0]] if is_one_string else fields
        named_fields(text)
        return text

    def category(self, row: Row) -> str | None:
        if self.category_column is None:
            return None
        return _joined(self.cell(row, self.category_column), self.category_column, " > ").strip() or None

    def product_id(self, row: Row) -> str:
        """What names the product in any export of the catalogue: its SKU, handle or id, else a hash of its text."""
        ids = (as_text(self.cell(row, column)).strip() for column in self.id_columns)
        return next(filter(None, ids), None) or text_id(self.text(row))

    def other_ids(self) -> dict[str, str]:
        """The second ids that a person may know products by, each with the `product_id`."""
        return {}

    @abstractmethod
    def product(self, row: Row) -> Product:
        """The row as a labelled product. Rows must come in order."""

    def attribute_aliases(self) -> dict[str, str]:
        """The names by which a person may mean one of the file's columns, each with its attribute."""
        return {column: column.removesuffix(" (extracted)") for column in self.table.columns}

    def result_name(self, asked: str) -> str:
        """The name under which the answer to an attribute or a question is written."""
        return asked

    def check_fillable(self) -> None:
        """Raise a DataError if a filled copy of the table would do harm."""
        return

    def holds_product(self, row: Row) -> bool:
        """Whether the row is one to learn from and to score."""
        return True

    def is_writable(self, row: Row) -> bool:
        return True

    def asked(self, row: Row) -> Sequence[str] | None:
        """The attributes that the row itself names, if it does."""
        return None

    def also_asked(self, attributes: Sequence[str]) -> list[str]:
        """Of the attributes that the model's category lacks, those for which `allowed` is the judge instead."""
        return []

    @abstractmethod
    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        """Those of `attributes` that the row has no value for."""

    @abstractmethod
    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        """The cells that record these values of blank attributes, by column."""

    def allowed(self, row: Row, attribute: str) -> Allowed | None:
        """The only values that the attribute's cell can take, if it is restricted."""
        column = self.column_for(attribute) if row.allowed else None
        if column is None or (values := row.allowed.get(column)) is None:
            return None
        return Allowed(values, "not in the cell's dropdown" if values else "the cell is merged")

    def refusal(self, row: Row, attribute: str, value: str) -> str | None:
        """Why the attribute's cell cannot take a value, by a rule that no list of values can state."""
        column = self.column_for(attribute)
        return None if column is None else self.table.refusal(column, value)

    def cut(self, attribute: str, values: Sequence[str]) -> str | None:
        """What `place` writes of these values, if the attribute's cell cannot take them all."""
        return None

    def column_for(self, attribute: str) -> str | None:
        """The column that gets the attribute's values, if that is the same in every row."""
        return None

    def reserve(self, attributes: Sequence[str]) -> list[str]:
        """Give these attributes their columns now, whether or not a row will need them, and name those columns."""
        return []

    def added_columns(self) -> list[str]:
        """The new columns that `place` has needed so far."""
        return []

    def import_notes(self) -> list[str]:
        """What the user must know or do before importing what `place` has given so far."""
        return []

    def changed_only(self, changes: Changes) -> tuple[list[str], Iterator[Mapping[str, Any]]]:
        """The columns and rows of a table that makes these changes when it is imported, and no others."""
        wanted = {*self._key_columns(changes), *self._import_columns(changes.columns), *changes.columns}
        columns = [column for column in dict.fromkeys([*self.table.columns, *self.added_columns()]) if column in wanted]
        return columns, (self._import_cells(row, new) for row in self.table.rows() if (new := changes(row.number)))

    def _key_columns(self, changes: Changes) -> Collection[str]:
        """The ids, and the text too if a changed row has none."""
        changed = (row for row in self.table.rows() if changes(row.number))
        has_ids = all(any(not is_blank(self.cell(row, column)) for column in self.id_columns) for row in changed)
        return self.id_columns if self.id_columns and has_ids else [*self.id_columns, *self.text_columns]

    def _import_columns(self, changed: Collection[str]) -> Collection[str]:
        """What the importer needs beside the keys and the changed columns."""
        return ()

    def _import_cells(self, row: Row, new: Mapping[str, str]) -> dict[str, Any]:
        return {**row.cells, **new}


def read_label(cell: Any, text: Text) -> Label:
    """A blank is unknown, and "n/a" and the like are absent."""
    if isinstance(cell, list):
        return label_of([value for item in cell for value in read_label(item, text).values])
    if is_blank(cell):
        return UNKNOWN
    value = as_text(cell).strip()
    if value.casefold() in NO_VALUE:
        return ABSENT
    parts = _LIST_SEPARATOR.split(html.unescape(value))
    # "Navy, White" is one value where the text has it so, and otherwise a list.
    label = label_of(parts if len(parts) > 1 and value_key(value) not in read_document(text).key() else [value])
    return replace(label, cell=value) if label.has_value else label


def label_of(parts: Sequence[str]) -> Label:
    """Unknown if all the parts are blank."""
    return Label.of(*values) if (values := [part.strip() for part in parts if part.strip()]) else UNKNOWN


def _joined(cell: Any, column: str, separator: str) -> str:
    if isinstance(cell, str):
        return cell
    parts = cell if isinstance(cell, list) else [cell]
    if any(isinstance(part, list | dict | bytes) for part in parts):
        raise DataError(f"{column!r} must be a string or a list of strings, not {cell!r:.60}")
    return separator.join(map(as_text, parts))

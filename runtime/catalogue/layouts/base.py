"""What the columns of a table mean."""

import html
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.product import Product
from runtime.errors import DataError
from runtime.text.document import Text, named_fields, read_document, value_key

NO_VALUE = frozenset(["null", "n/a", "#n/a", "-"])
_LIST_SEPARATOR = re.compile(r"[;|]|(?<!\d),|,(?!\d)")


class Layout(ABC):
    description: ClassVar[str]
    knows_its_categories: ClassVar[bool] = True
    """Whether the category column is meant for the model, so that a name which the model lacks is a mistake."""
    names_what_it_asks: ClassVar[bool] = False

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        self.table = table
        self.text_columns = self._find_text_columns(choice)
        self.category_column = self._find_category_column(choice)
        self.left_out: dict[str, str] = {}
        """The columns that cannot be attributes, each with the reason."""

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        return choice.text_columns(self.table.columns)

    def _find_category_column(self, choice: ColumnChoice) -> str | None:
        return choice.category_column(self.table.columns)

    def reading(self) -> str:
        """How the file was understood."""
        columns = f"Text: {', '.join(self.text_columns)}. Category: {self.category_column or 'none'}."
        return f"Read as {self.description}. {columns}{self.table.origin()}"

    def text(self, row: Row) -> Text:
        """The row's text. It raises an AveError for one that cannot be read."""
        cells = [row.cells.get(column) for column in self.text_columns]
        if self.table.is_nested and not any(column in row.cells for column in self.text_columns):
            raise DataError(f"it has no {self.text_columns[0]!r}")
        text: Text
        if len(cells) > 1:
            text = {column: _scalar(cell, column) for column, cell in zip(self.text_columns, cells, strict=True)}
        elif isinstance(cells[0], dict):
            text = {name: _scalar(cell, name) for name, cell in cells[0].items()}
        else:
            text = _scalar(cells[0], self.text_columns[0])
        named_fields(text)
        return text

    def category(self, row: Row) -> str | None:
        if self.category_column is None:
            return None
        return _scalar(row.cells.get(self.category_column), self.category_column).strip() or None

    @abstractmethod
    def product(self, row: Row) -> Product:
        """The row as a labelled product. Rows must come in order."""

    def is_writable(self, row: Row) -> bool:
        return True

    def asked(self, row: Row) -> Sequence[str] | None:
        """The attributes that the row itself names, if it does."""
        return None

    @abstractmethod
    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        """Those of `attributes` that the row has no value for."""

    @abstractmethod
    def place(self, row: Row, values: Mapping[str, str | None]) -> dict[str, str]:
        """The cells that record these values of blank attributes, by column."""

    def reserve(self, attributes: Sequence[str]) -> list[str]:
        """Give these attributes their columns now, whether or not a row will need them, and name those columns."""
        return []

    def added_columns(self) -> list[str]:
        """The new columns that `place` has needed so far."""
        return []


def cell_values(cell: Any, text: Text) -> tuple[str, ...] | None:
    """A cell as a label: its values, none for "n/a" and the like, or None for a blank."""
    if isinstance(cell, list):
        return tuple(value for item in cell for value in cell_values(item, text) or ()) or None
    if is_blank(cell):
        return None
    value = as_text(cell).strip()
    if value.casefold() in NO_VALUE:
        return ()
    parts = _LIST_SEPARATOR.split(html.unescape(value))
    # "Navy, White" is one value where the text has it so, and otherwise a list.
    if len(parts) > 1 and value_key(value) not in read_document(text).key():
        return tuple(filter(None, map(str.strip, parts))) or None
    return (value,)


def _scalar(cell: Any, column: str) -> str:
    if isinstance(cell, list | dict | bytes):
        raise DataError(f"{column!r} must be a string, not {cell!r:.60}")
    return as_text(cell)

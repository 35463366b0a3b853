"""What every file format offers: rows to read, and a copy with some cells set."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, ClassVar, Protocol

from runtime.catalogue.formats.header import MatchHeader, column_names


@dataclass(frozen=True)
class Hints:
    """How to find the table in a file."""

    match_header: MatchHeader
    encoding: str | None = None
    sheet: str | None = None


class Changes(Protocol):
    columns: set[str]
    """Every column that has a cell to set."""

    def __call__(self, number: int) -> Mapping[str, str]:
        """The cells to set in a row, by column."""


@dataclass(frozen=True, slots=True)
class Row:
    number: int
    """As a spreadsheet or an editor shows it."""
    cells: dict[str, Any]
    problem: str | None = None
    raw: str | None = None
    """The row as the file has it, in formats that are text."""
    allowed: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each cell that cannot take any text, the values that it can take, by their `value_key`."""


class Table(ABC):
    """A file that can be read more than once, a row at a time."""

    suffixes: ClassVar[tuple[str, ...]]
    is_nested: ClassVar[bool] = False
    """Whether a cell may be a list or an object."""
    has_true_nulls: ClassVar[bool] = False
    """Whether a null differs from a cell that is not there."""
    has_null_markers: ClassVar[bool] = True
    """Whether a cell that reads NULL, or the like, is a database's way to write a blank."""
    columns: list[str]
    encoding = "utf-8"

    def __init__(self, path: Path, hints: Hints) -> None:
        self.path = path

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """The rows below the header, less the empty ones."""

    @staticmethod
    @abstractmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: "Table | None") -> None:
        """Write a new file of this format. Where it can, it follows the dialect of `like`."""

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        """Write this file again, with the columns `added` on the right and the changes made."""
        self.write(out, [*self.columns, *added], ({**row.cells, **changes(row.number)} for row in self.rows()), self)

    def origin(self) -> str:
        """What was decided in reading the file, where the user should be able to check it."""
        return "" if self.encoding.startswith(("utf", "ascii")) else f" Encoding: {self.encoding}."

    def takes_text(self, column: str) -> bool:
        """Whether text can be put in the column without changing its other cells."""
        return True

    def refusal(self, column: str, value: str) -> str | None:
        """Why a column that takes text cannot take this one."""
        return None

    def can_hold(self, value: str) -> bool:
        """Whether the file's encoding has all of the value's characters."""
        return value.encode(self.encoding, "replace").decode(self.encoding) == value

    def copies_to(self, suffix: str) -> bool:
        """Whether a file with this suffix is in this table's own format and dialect."""
        return suffix in self.suffixes


class Grid(Table):
    """A table whose cells are known by their position under a header: a CSV file or a worksheet."""

    def _set_header(self, header: Sequence[str]) -> None:
        self._header = list(header)
        self.columns = column_names(header)
        self._used = set(range(len(header)))
        """The positions of the header's columns, and of those further right in which `rows` has met a value."""

    def _to_row(self, number: int, cells: Sequence[Any], raw: str | None = None) -> Row | None:
        """None for an empty row or a repeat of the header. A short row is taken to end in empty cells."""
        if all(map(is_blank, cells)) or cells == self._header:
            return None
        width = len(self.columns)
        beyond = {at: cell for at, cell in enumerate(cells[width:], width) if not is_blank(cell)}
        self._used.update(beyond)
        named = dict(zip(self.columns, cells, strict=False))
        return Row(number, named | {f"(column {at + 1})": cell for at, cell in beyond.items()}, None, raw)

    def _positions(self, added: Sequence[str]) -> dict[str, int]:
        """Each column's position, from 0. The new ones go side by side where no row that was read has a value."""
        first = next(at for at in count(len(self.columns)) if self._used.isdisjoint(range(at, at + len(added))))
        return dict(zip(self.columns, count())) | dict(zip(added, count(first)))


def as_text(cell: Any) -> str:
    """A cell as a person reads it. An empty one gives ""."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell == [] or not as_text(cell).strip()

"""What every file format offers: rows to read, and a copy with some cells set."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeAlias

from runtime.errors import DataError

HEADER_SEARCH_ROWS = 50
IsHeader: TypeAlias = Callable[[Sequence[str]], bool]


@dataclass(frozen=True)
class Hints:
    """How to find the table in a file."""

    is_header: IsHeader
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


class Table(ABC):
    """A file that can be read more than once, a row at a time."""

    suffixes: ClassVar[tuple[str, ...]]
    is_nested: ClassVar[bool] = False
    """Whether a cell may be a list or an object."""
    has_true_nulls: ClassVar[bool] = False
    """Whether a null differs from a cell that is not there."""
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

    def can_hold(self, value: str) -> bool:
        """Whether the file's encoding has all of the value's characters."""
        return value.encode(self.encoding, "replace").decode(self.encoding) == value

    def copies_to(self, suffix: str) -> bool:
        """Whether a file with this suffix is in this table's own format and dialect."""
        return suffix in self.suffixes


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
    return cell == [] or not as_text(cell).strip()


def find_header(rows: Sequence[Sequence[str]], is_header: IsHeader) -> int | None:
    """The index of the header among a file's first rows, below any title. None if no row has a usual name."""
    widths = [sum(not is_blank(cell) for cell in row) for row in rows]
    found = [index for index, row in enumerate(rows) if is_header(row)]
    # A title above the table may itself read "Product".
    if len(found) > 1 and widths[found[0]] == 1 < widths[found[1]]:
        return found[1]
    return found[0] if found else None


def widest_row(rows: Sequence[Sequence[str]]) -> int:
    """The likeliest header where no name is known, for a message that lists the columns."""
    widths = [sum(not is_blank(cell) for cell in row) for row in rows]
    if not any(widths):
        raise DataError("The file is empty.")
    return widths.index(max(widths))


def column_names(header: Sequence[str]) -> list[str]:
    """A name of its own for each column, also where the header repeats one or has none."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip()
        while not name or name in names:
            name = f"{name} (column {position})".lstrip()
        names[name] = None
    return list(names)


def to_row(number: int, columns: Sequence[str], cells: Sequence[Any], raw: str | None = None) -> Row | None:
    """None for an empty row. A short row is taken to end in empty cells."""
    if all(map(is_blank, cells)):
        return None
    named = dict(zip(columns, cells, strict=False))
    if len(cells) > len(columns) and not all(map(is_blank, cells[len(columns) :])):
        extra = {f"(column {at})": cell for at, cell in enumerate(cells[len(columns) :], len(columns) + 1)}
        return Row(number, named | extra, f"it has {len(cells)} cells, and the header has {len(columns)}", raw)
    return Row(number, named, None, raw)

"""Finding the header among the first rows of a CSV file or a worksheet."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import TypeAlias

from runtime.errors import DataError

HEADER_SEARCH_ROWS = 50


class HeaderMatch(IntEnum):
    """How much a row's cells look like the names of columns."""

    NONE = 0
    COMMON_WORD = 1
    """One name that a cell of data may hold too, such as "Product"."""
    ONE_NAME = 2
    SURE = 3


MatchHeader: TypeAlias = Callable[[Sequence[str]], HeaderMatch]


def find_header(rows: Sequence[Sequence[str]], match_header: MatchHeader) -> int | None:
    """The index of the header, below any title. None if no row can be it."""
    widths = [filled_width(row) for row in rows]
    ranks = {}
    for at, row in enumerate(rows):
        match, width = match_header(row), widths[at]
        is_data = match == HeaderMatch.COMMON_WORD and any(above >= max(width, 2) for above in widths[:at])
        # A line such as "Name,Spring list,," ends in empty cells, which the table below it fills.
        below = [other for other in rows[at + 1 :] if filled_width(other)]
        wider = sum(filled_width(other[: width + 1]) > width for other in below)
        may_be_title = match == HeaderMatch.COMMON_WORD or (match == HeaderMatch.ONE_NAME and width > 1)
        is_title = may_be_title and len(row) > width and 2 * wider > len(below)
        if match and not is_data and not is_title:
            ranks[at] = (match == HeaderMatch.SURE, width, match)
    return max(ranks, key=ranks.__getitem__, default=None)


def widest_row(rows: Sequence[Sequence[str]]) -> int:
    """The likeliest header where no name is known, for a message that lists the columns."""
    widths = [filled_width(row) for row in rows]
    if not any(widths):
        raise DataError("The file is empty.")
    return widths.index(max(widths))


def filled_width(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that is not blank."""
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def column_names(header: Sequence[str]) -> list[str]:
    """A name of its own for each column, also where the header repeats one or has none."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell.strip()
        while not name or name in names:
            name = f"{name} (column {position})".lstrip()
        names[name] = None
    return list(names)

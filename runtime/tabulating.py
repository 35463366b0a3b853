"""Tables of figures, as text."""

from collections.abc import Sequence
from typing import TypeAlias

Rows: TypeAlias = Sequence[Sequence[str | int | float]]
NO_FIGURE = "–"


def counted(count: int, one: str, several: str = "") -> str:
    """Such as "1 row" and "2 rows", or with a verb, "1 cell is" and "2 cells are"."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def or_dash(figure: float | None) -> float | str:
    return NO_FIGURE if figure is None else figure


def format_table(header: Sequence[str], rows: Rows) -> str:
    """Columns of text to the left and of numbers to the right."""
    lines = [list(header), *([format_cell(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligns = [str.rjust if right else str.ljust for right in numeric_columns(header, rows)]
    return "\n".join(
        "  ".join(align(cell, width) for cell, width, align in zip(line, widths, aligns, strict=True)).rstrip()
        for line in lines
    )


def numeric_columns(header: Sequence[str], rows: Rows) -> list[bool]:
    return [any(not isinstance(row[at], str) or row[at] == NO_FIGURE for row in rows) for at in range(len(header))]


def format_cell(cell: str | int | float) -> str:
    if isinstance(cell, str):
        # A name from a file must not steer the terminal.
        return cell if cell.isprintable() else repr(cell)[1:-1]
    return f"{cell:.2f}" if isinstance(cell, float) else f"{cell:,}"

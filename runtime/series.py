"""Columns of pandas, polars and Arrow as Python's own values. None of the three is imported here."""

from collections.abc import Iterable
from typing import Any, TypeVar

from runtime.errors import InputError

_Item = TypeVar("_Item")
_LIBRARIES = ("pandas", "polars", "pyarrow")


def is_frame(value: object) -> bool:
    return any(hasattr(type(value), name) for name in ("columns", "collect_schema"))


def refuse_frame(items: _Item, name: str) -> _Item:
    """A frame would iterate over its columns, and give a result for each."""
    if is_frame(items):
        raise InputError(f'{name} is a whole table. Give one column, such as frame["title"], or use fill_table.')
    return items


def cells_of(series: Any) -> list[Any]:
    """A narwhals series as a list, with None for every kind of missing value."""
    cells = series.to_list()
    return [
        None if is_null or (isinstance(cell, float) and cell != cell) else _plain(cell)
        for cell, is_null in zip(cells, series.is_null().to_list(), strict=True)
    ]


def listed(items: Iterable[_Item], name: str, missing: _Item) -> Iterable[_Item]:
    """A frame's column as a list, and anything else as it is."""
    refuse_frame(items, name)
    if type(items).__module__.partition(".")[0] not in _LIBRARIES:
        return items
    import narwhals

    if narwhals.dependencies.is_into_series(items):
        cells = cells_of(narwhals.from_native(items, series_only=True))
    elif hasattr(items, "to_pylist"):
        cells = items.to_pylist()
    else:
        return items
    return [missing if cell is None else cell for cell in cells]


def _plain(cell: Any) -> Any:
    """pandas holds a list that came from Parquet as a NumPy array."""
    return cell.tolist() if hasattr(cell, "tolist") else cell

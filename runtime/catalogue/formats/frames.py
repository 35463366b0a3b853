"""A DataFrame as a table: pandas, polars or Arrow, through narwhals."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import narwhals

from runtime.catalogue.formats.table import Changes, Row, Table, as_text
from runtime.errors import InputError
from runtime.series import cells_of

_BATCH_ROWS = 8192
# "007" and "1e3" are codes, and would not come back from a number as they are.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")


class Frame(Table):
    """A row's number is its position, from 0."""

    suffixes = ()
    is_nested = True

    def __init__(self, native: Any) -> None:
        try:
            self._frame: narwhals.DataFrame[Any] = narwhals.from_native(native, eager_only=True)
        except narwhals.exceptions.DuplicateError as error:
            raise InputError(f"The frame's columns must have distinct names. {error}") from error
        except TypeError as error:
            advice = " Call collect() on it first." if hasattr(native, "collect") else ""
            kind = type(native).__name__
            raise InputError(f"Expected a pandas or polars DataFrame or an Arrow Table, not {kind}.{advice}") from error
        self._names = {str(name): name for name in self._frame.columns}
        if len(self._names) < len(self._frame.columns):
            raise InputError("The frame's columns must have distinct names, also when they are written as text.")
        self.columns = list(self._names)
        self._type = cache(self._type_of)

    def rows(self) -> Iterator[Row]:
        for first in range(0, len(self._frame), _BATCH_ROWS):
            batch = self._frame[first : first + _BATCH_ROWS]
            cells = zip(*(cells_of(batch.get_column(name)) for name in self._names.values()), strict=True)
            yield from (Row(at, dict(zip(self.columns, row, strict=True))) for at, row in enumerate(cells, first))

    def can_hold(self, value: str) -> bool:
        return True

    def takes_text(self, column: str) -> bool:
        kind = self._type(column)
        return kind is None or kind.is_numeric() or _holds_text(kind)

    def refusal(self, column: str, value: str) -> str | None:
        kind = self._type(column)
        if isinstance(kind, narwhals.Enum) and not self._frame.implementation.is_pandas_like():
            return None if value in kind.categories else "not one of the column's categories"
        if kind is not None and kind.is_numeric() and not _fits(value, kind):
            return f"the column holds {kind}"
        return None

    def filled(self, added: Sequence[str], changes: Changes) -> Any:
        """A frame of the same kind, with the changes made."""
        new: dict[str, dict[int, str]] = {column: {} for column in [*added, *changes.columns]}
        for at in range(len(self._frame)):
            for column, value in changes(at).items():
                new[column][at] = value
        frame = self._frame.clone()
        for column, values in new.items():
            if values or column in added:
                frame = frame.with_columns(self._filled_column(column, values).alias(self._names.get(column, column)))
        return frame.to_native()

    def _filled_column(self, column: str, values: Mapping[int, str]) -> narwhals.Series[Any]:
        backend = self._frame.implementation
        if column not in self._names:
            return self._text_column([values.get(at) for at in range(len(self._frame))])
        old = self._frame.get_column(self._names[column])
        kind = old.dtype
        if kind.is_numeric() and all(_fits(value, kind) for value in values.values()):
            numbers = narwhals.new_series(column, list(values.values()), narwhals.String, backend=backend)
            return old.scatter(list(values), numbers.cast(kind).to_list())
        cells = cells_of(old)
        if not _holds_text(kind):
            return self._text_column([values.get(at, as_text(cell) or None) for at, cell in enumerate(cells)])
        # narwhals can neither add a category nor set a list, so each library's own constructor keeps the type.
        is_list = isinstance(kind, narwhals.List) or any(isinstance(cell, list) for cell in cells)
        new: dict[int, Any] = {at: [value] if is_list else value for at, value in values.items()}
        if backend.is_pandas_like():
            return _series(_set_in_pandas(old.to_native(), new))
        if backend.is_pyarrow():
            from runtime.catalogue.formats.parquet import set_cells

            arrow = set_cells(old.to_native().combine_chunks(), [values.get(at) for at in range(len(cells))])
            return narwhals.new_series(column, arrow, backend=backend)
        native = old.to_native()
        listed = [new.get(at, cell) for at, cell in enumerate(cells)]
        return _series(type(native)(column, listed, native.dtype))

    def _text_column(self, cells: list[str | None]) -> narwhals.Series[Any]:
        # Before version 3, pandas would write a missing value as the text "None".
        kind = None if self._frame.implementation.is_pandas_like() else narwhals.String
        return narwhals.new_series("", cells, kind, backend=self._frame.implementation)

    def _type_of(self, column: str) -> narwhals.dtypes.DType | None:
        """None for a column that can become text. An empty one is often read as numbers."""
        if column not in self._names:
            return None
        series = self._frame.get_column(self._names[column])
        is_empty = not _holds_text(series.dtype) and not any(map(as_text, cells_of(series)))
        return None if is_empty else series.dtype

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        raise NotImplementedError("A frame is not a file.")


def _series(native: Any) -> narwhals.Series[Any]:
    series: narwhals.Series[Any] = narwhals.from_native(native, series_only=True)
    return series


def _holds_text(kind: narwhals.dtypes.DType) -> bool:
    if isinstance(kind, narwhals.List):
        return bool(kind.inner == narwhals.String)
    return isinstance(kind, narwhals.String | narwhals.Categorical | narwhals.Enum | narwhals.Object)


def _fits(value: str, kind: narwhals.dtypes.DType) -> bool:
    if not (match := _NUMBER.fullmatch(value)):
        return False
    if isinstance(kind, narwhals.Decimal):
        return len(match[2] or ".") - 1 <= kind.scale and len(match[1]) <= kind.precision - kind.scale
    if kind.is_float():
        return True
    bits = int(re.sub(r"\D", "", str(kind))) - kind.is_signed_integer()
    return not match[2] and -(1 << bits) * kind.is_signed_integer() <= int(value) < 1 << bits


def _set_in_pandas(series: Any, new: Mapping[int, Any]) -> Any:
    if hasattr(series, "cat"):
        series = series.cat.add_categories(
            [it for it in dict.fromkeys(new.values()) if it not in series.cat.categories]
        )
    cells = [new.get(at, cell) for at, cell in enumerate(series)]
    return type(series)(cells, index=series.index, dtype=series.dtype)

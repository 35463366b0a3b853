"""Parquet."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow import parquet

from runtime.catalogue.formats.header import column_names
from runtime.catalogue.formats.table import Changes, Hints, Row, Table, as_text
from runtime.errors import DataError

_BATCH_ROWS = 8192


class Parquet(Table):
    suffixes = (".parquet", ".pq")
    is_nested = True

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        try:
            self._schema = parquet.read_schema(path)
        except pyarrow.ArrowException as error:
            raise DataError(f"The Parquet file is damaged: {error}") from error
        self.columns = column_names(self._schema.names)

    def rows(self) -> Iterator[Row]:
        for first, batch in self._batches():
            yield from batch_rows(batch, self.columns, first)

    def takes_text(self, column: str) -> bool:
        if column not in self.columns or _holds_text(self._schema[at := self.columns.index(column)].type):
            return True
        # pandas saves an empty column as numbers.
        return all(batch.column(at).null_count == len(batch) for _, batch in self._batches())

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        """Columns keep their types, except where one must change to hold the text that it is given."""
        changed, own = changes.columns, list(zip(self.columns, self._schema, strict=True))
        fields = [field.with_type(_type_for_text(field.type)) if name in changed else field for name, field in own]
        # pandas records each column's type in the metadata, which is stale once numbers have become text.
        kept = self._schema.metadata if all(_holds_text(field.type) for name, field in own if name in changed) else None
        schema = pyarrow.schema([*fields, *(pyarrow.field(name, pyarrow.string()) for name in added)], kept)
        with parquet.ParquetWriter(out, schema) as writer:
            for first, batch in self._batches():
                new = [changes(number) for number in range(first, first + len(batch))]
                arrays = [*batch.columns, *[pyarrow.nulls(len(batch), pyarrow.string())] * len(added)]
                for at, name in enumerate([*self.columns, *added]):
                    if name in changed:
                        arrays[at] = set_cells(arrays[at], [row.get(name) for row in new])
                writer.write_batch(pyarrow.record_batch(arrays, schema=schema))

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        schema = pyarrow.schema([pyarrow.field(name, pyarrow.string()) for name in columns])
        rest = iter(rows)
        with parquet.ParquetWriter(out, schema) as writer:
            while batch := list(islice(rest, _BATCH_ROWS)):
                arrays = [[_storable(row.get(name)) for row in batch] for name in columns]
                writer.write_batch(pyarrow.record_batch(arrays, schema=schema))

    def _batches(self) -> Iterator[tuple[int, Any]]:
        first = 1
        try:
            with parquet.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
                for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
                    yield first, batch
                    first += len(batch)
        except pyarrow.ArrowException as error:
            raise DataError(f"The Parquet file is damaged after row {first - 1:,}: {error}") from error


def batch_rows(batch: Any, columns: Sequence[str], first: int) -> Iterator[Row]:
    """The rows of an Arrow table or batch, numbered from `first`."""
    cells = zip(*(_to_python(column) for column in batch.columns), strict=True)
    return (Row(number, dict(zip(columns, row, strict=True))) for number, row in enumerate(cells, first))


def _to_python(column: Any) -> list[Any]:
    if getattr(column.type, "unit", None) == "ns":  # Python's own times stop at microseconds.
        column = column.cast(pyarrow.string())
    try:
        cells: list[Any] = column.to_pylist(maps_as_pydicts="lossy")
    except (ValueError, OverflowError) as error:
        raise DataError(f"A column of the type {column.type} cannot be read: {error}") from error
    return cells


def _is_list(kind: Any) -> bool:
    return bool(pyarrow.types.is_list(kind) or pyarrow.types.is_large_list(kind))


def _holds_text(kind: Any) -> bool:
    item = kind.value_type if _is_list(kind) or pyarrow.types.is_dictionary(kind) else kind
    return item in (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view())


def _type_for_text(kind: Any) -> Any:
    if not _holds_text(kind):
        return pyarrow.string()
    # New values may outgrow a dictionary's narrow indices.
    if pyarrow.types.is_dictionary(kind) and kind.index_type.bit_width < 32:
        return pyarrow.dictionary(pyarrow.int32(), kind.value_type, kind.ordered)
    return kind


def set_cells(column: Any, values: list[str | None]) -> Any:
    """An Arrow array with these values in place of its own, wherever there is one."""
    kind = _type_for_text(column.type)
    old = column.to_pylist() if _holds_text(column.type) else map(_storable, column.to_pylist())
    new = ([value] if value and _is_list(kind) else value for value in values)
    cells = [value or cell for cell, value in zip(old, new, strict=True)]
    if not pyarrow.types.is_dictionary(kind):
        return pyarrow.array(cells, kind)
    # The dictionary's own values come first, since their order may have a meaning.
    own = column.dictionary.to_pylist()
    return pyarrow.array(own + cells, kind)[len(own) :]


def _storable(cell: Any) -> str | None:
    return as_text(cell).encode(errors="replace").decode() or None

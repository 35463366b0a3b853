"""Writing a run's results: a filled table or JSON Lines."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from runtime.catalogue.filling import Filling, answers_of
from runtime.catalogue.formats import format_for
from runtime.catalogue.formats.delimited import Delimited, defuse
from runtime.catalogue.formats.feed import Feed
from runtime.catalogue.formats.json_lines import line_with
from runtime.catalogue.formats.table import Changes, Row, Table, is_blank
from runtime.catalogue.layouts import Layout
from runtime.catalogue.layouts.base import Filled
from runtime.catalogue.layouts.wide import EXTRACTED, FILLED, PREDICTIONS
from runtime.catalogue.requests import Request
from runtime.catalogue.results import ResultStore
from runtime.catalogue.review_status import review_lines
from runtime.errors import DataError
from runtime.pipeline.jobs import Result
from runtime.span import Span
from runtime.value import Value, as_dict

_USUAL_SEPARATOR = "; "


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A draft with the same suffix, which takes the file's name only if the block ends well."""
    path = path.resolve()
    draft = path.with_name(f".{path.stem}.{secrets.token_hex(4)}.draft{path.suffix}")
    if path.exists() and not path.is_file():
        raise DataError(f"Cannot write {path}: it is not a file.")
    try:
        draft.touch(path.stat().st_mode if path.exists() else 0o666, exist_ok=False)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class Writer:
    def __init__(
        self, filling: Filling, layout: Layout, store: ResultStore, separators: Mapping[str, str], *, reviews: bool
    ) -> None:
        self._separators = separators
        self._filling = filling
        self._layout = layout
        self._store = store
        self._reviews = reviews

    def write_predictions(self, rows: Iterable[Row], out: BinaryIO, with_alternatives: bool = False) -> None:
        """Each row as it came, with `predictions` and, for products, `filled`."""
        table = self._layout.table
        keys = [key + EXTRACTED if _has_own(table, key) else key for key in (PREDICTIONS, FILLED)]
        for request, result in self._results(rows):
            predictions: dict[str, Any] = {name: span and as_dict(span) for name, span in result.best().items()}
            if with_alternatives:
                predictions["alternatives"] = [as_dict(it) for spans in result.spans.values() for it in spans[1:]]
            added = [predictions]
            if self._layout.task.name == "fill":
                added.append({name: value and as_dict(value) for name, value in result.values.items()})
            out.write(line_with(request.row, table, {} if request.problem else dict(zip(keys, added, strict=False))))

    def write_table(self, rows: Iterable[Row], out: Path, *, changed_only: bool = False) -> None:
        """The table with its blanks filled. It is read twice, since only the whole run tells the new columns."""
        table, store = self._layout.table, self._store
        if format_for(out) is Feed and not isinstance(table, Feed):
            raise DataError("XML is written only for a feed that was read from XML. Choose another suffix.")
        columns = self.place(rows)
        if changed_only:
            write_changed(self._layout, store, out)
            for number, reason in self._layout.omitted_rows.items():
                self._filling.counts.hold_back(store.omit(number, reason))
        elif table.copies_to(out.suffix.lower()):
            table.copy(out, self._layout.added_columns(), store)
        else:
            columns.update(dict.fromkeys(self._layout.added_columns()))
            filled = ({**row.cells, **as_text_in(out, store(row.number))} for row in table.rows())
            format_for(out).write(out, list(columns), filled, table)

    def place(self, rows: Iterable[Row]) -> dict[str, None]:
        """Put the cells to set in the store, and give every column that the rows have."""
        layout, columns = self._layout, dict.fromkeys(self._layout.table.columns)
        for request, result in self._results(rows):
            row, job, *_ = request
            columns.update(dict.fromkeys(row.cells))
            values = {name: self._filled(job.names[name], it) if it else None for name, it in result.cells().items()}
            cells = layout.place(row, values)
            old = (row.cells.get(column) for column in cells if is_blank(layout.cell(row, column)))
            self._filling.counts.replaced_nulls.update(str(cell) for cell in old if not is_blank(cell))
            self._store.set_cells(row.number, cells, answers_of(request, result))
        return columns

    def _filled(self, attribute: str, value: Value) -> Filled:
        can_hold = self._layout.table.can_hold(value.value)
        values = value.values if can_hold or not value.evidence else [value.evidence.text]
        return Filled(values, self._separators.get(attribute, _USUAL_SEPARATOR))

    def _results(self, rows: Iterable[Row]) -> Iterator[tuple[Request, Result]]:
        for request, result in self._filling.results(rows):
            if self._reviews:
                self._store.add_lines(review_lines(request, result))
            yield request, result


def write_changed(layout: Layout, changes: Changes, out: Path) -> None:
    """Write only the changed products, with only the columns that the layout's importer needs."""
    columns, rows = layout.changed_only(_TextChanges(changes, out))
    format_for(out).write(out, columns, ({name: row.get(name) for name in columns} for row in rows), layout.table)


class _TextChanges:
    def __init__(self, changes: Changes, out: Path) -> None:
        self.columns = changes.columns
        self._changes = changes
        self._out = out

    def __call__(self, number: int) -> Mapping[str, str]:
        return as_text_in(self._out, self._changes(number))


def _has_own(table: Table, key: str) -> bool:
    """Whether some row has other data under that key than the answers of an earlier run, which may be replaced."""
    return key in table.columns and not all(is_blank(it := row.cells.get(key)) or _is_ours(it) for row in table.rows())


def _is_ours(answers: Any) -> bool:
    kinds = set(Span.__slots__), set(Value.__slots__)
    return isinstance(answers, dict) and all(
        answer is None or name == "alternatives" or (isinstance(answer, dict) and answer.keys() in kinds)
        for name, answer in answers.items()
    )


def as_text_in(out: Path, cells: Mapping[str, Any]) -> Mapping[str, Any]:
    """Our own cells, made safe for the format. Only CSV cannot mark a cell as text."""
    if out.suffix.lower() not in Delimited.suffixes:
        return cells
    return {name: defuse(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}

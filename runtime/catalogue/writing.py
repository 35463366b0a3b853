"""Writing a run's results: a filled table or JSON Lines, and the review file."""

import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from runtime.catalogue.filling import WRITTEN, Filling
from runtime.catalogue.formats import format_for
from runtime.catalogue.formats.delimited import Delimited, defuse
from runtime.catalogue.formats.json_lines import line_with
from runtime.catalogue.formats.table import Row
from runtime.catalogue.layouts import Layout
from runtime.catalogue.ledger import REVIEW_COLUMNS, Ledger
from runtime.catalogue.requests import Request
from runtime.engine import Found
from runtime.errors import DataError
from runtime.span import Span, span_as_dict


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
    def __init__(self, filling: Filling, layout: Layout, ledger: Ledger, *, reviews: bool) -> None:
        self._filling = filling
        self._layout = layout
        self._ledger = ledger
        self._reviews = reviews

    def write_predictions(self, rows: Iterable[Row], out: BinaryIO, alternatives_from: float | None = None) -> None:
        """Each row as it came, with `predictions`. They include the other answers from the given confidence up."""
        for request, found, accepted in self._accepted(rows):
            predictions: dict[str, Any] = {name: span and span_as_dict(span) for name, span in accepted.items()}
            if alternatives_from is not None:
                others = (span for spans in found.values() for span in spans[1:])
                predictions["alternatives"] = [span_as_dict(it) for it in others if it.confidence >= alternatives_from]
            out.write(
                line_with(request.row, self._layout.table, "predictions", None if request.problem else predictions)
            )

    def write_table(self, rows: Iterable[Row], out: Path) -> None:
        """The table with its blanks filled. It is read twice, since only the whole run tells the new columns."""
        table, ledger = self._layout.table, self._ledger
        columns = dict.fromkeys(table.columns)
        for (row, *_), _, accepted in self._accepted(rows):
            columns.update(dict.fromkeys(row.cells))
            values = {
                name: (span.value if table.can_hold(span.value) else span.text) if span else None
                for name, span in accepted.items()
            }
            ledger.set_cells(row.number, self._layout.place(row, values))
        if table.copies_to(out.suffix.lower()):
            table.copy(out, self._layout.added_columns(), ledger)
        else:
            columns.update(dict.fromkeys(self._layout.added_columns()))
            filled = ({**row.cells, **_as_text_in(out, ledger(row.number))} for row in table.rows())
            format_for(out).write(out, list(columns), filled, table)

    def write_review(self, out: Path) -> None:
        lines = (_as_text_in(out, answer) for answer in self._ledger.answers())
        format_for(out).write(out, REVIEW_COLUMNS, lines, self._layout.table)

    def _accepted(self, rows: Iterable[Row]) -> Iterator[tuple[Request, Found, dict[str, Span | None]]]:
        for request, found in self._filling.answers(rows):
            accepted: dict[str, Span | None] = dict.fromkeys(found)
            for attribute, span, status in self._filling.judge(request, found):
                if self._reviews:
                    self._ledger.add_answer(request.row.number, request.job.text, attribute, span, status)
                if status == WRITTEN:
                    accepted[attribute] = span
            yield request, found, accepted


def _as_text_in(out: Path, cells: Mapping[str, Any]) -> Mapping[str, Any]:
    """Our own cells, made safe for the format. Only CSV cannot mark a cell as text."""
    if out.suffix.lower() not in Delimited.suffixes:
        return cells
    return {name: defuse(cell) if isinstance(cell, str) else cell for name, cell in cells.items()}

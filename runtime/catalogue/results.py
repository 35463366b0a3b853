"""What a run has found, kept on disk so that memory does not grow with the file."""

import marshal
import sqlite3
from collections.abc import Iterator, Mapping
from typing import Any, Self

from runtime.text.document import Text
from runtime.value import Value

REVIEW_COLUMNS = (
    "row",
    "attribute",
    "value",
    "confidence",
    "source",
    "status",
    "evidence",
    "text",
    "field",
    "start",
    "end",
)
_CONTEXT = 60


class ResultStore:
    """The cells to set, by row, and the answers to review. It serves as a table's `Changes`."""

    def __init__(self) -> None:
        # With no name, SQLite keeps a small cache in memory and the rest in a file that nothing outlives.
        self._store = sqlite3.connect("")
        self._store.executescript(
            "CREATE TABLE changes (row INTEGER PRIMARY KEY, cells BLOB);"
            "CREATE TABLE answers (confidence REAL, line BLOB);"
        )
        self.columns: set[str] = set()

    def set_cells(self, number: int, cells: dict[str, str]) -> None:
        if cells:
            self.columns.update(cells)
            self._store.execute("INSERT INTO changes VALUES (?, ?)", (number, marshal.dumps(cells)))

    def __call__(self, number: int) -> Mapping[str, str]:
        found = self._store.execute("SELECT cells FROM changes WHERE row = ?", (number,)).fetchone()
        return marshal.loads(found[0]) if found else {}

    def add_answer(self, number: int, text: Text, attribute: str, value: Value, status: str) -> None:
        line: tuple[Any, ...] = (number, attribute, "; ".join(value.values), value.confidence, value.source, status)
        if span := value.evidence:
            field = (text if isinstance(text, str) else text[str(span.field)]) or ""
            before, after = field[max(span.start - _CONTEXT, 0) : span.start], field[span.end : span.end + _CONTEXT]
            line += (" ".join(f"{before}«{span.text}»{after}".split()), span.text, span.field, span.start, span.end)
        else:
            first = text if isinstance(text, str) else next(filter(None, text.values()), "")
            line += (" ".join(first[: 2 * _CONTEXT].split()), None, None, None, None)
        self._store.execute("INSERT INTO answers VALUES (?, ?)", (value.confidence, marshal.dumps(line)))

    def answers(self) -> Iterator[dict[str, Any]]:
        """The least sure first."""
        for (line,) in self._store.execute("SELECT line FROM answers ORDER BY confidence, rowid"):
            yield dict(zip(REVIEW_COLUMNS, marshal.loads(line), strict=True))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._store.close()
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(
                f"Cannot keep the results in the temporary folder: {error}. Free some space, or set TMPDIR to a "
                "folder on another disk."
            ) from error

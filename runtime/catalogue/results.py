"""What a run has found, kept on disk so that memory does not grow with the file."""

import marshal
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Self

from runtime.catalogue.filling import Answer
from runtime.catalogue.review_line import ReviewLine
from runtime.catalogue.review_status import not_written


class ResultStore:
    """The cells to set, by row, and the lines of the review file. It serves as a table's `Changes`."""

    def __init__(self) -> None:
        # With no name, SQLite keeps a small cache in memory and the rest in a file that nothing outlives.
        self._store = sqlite3.connect("")
        self._store.executescript(
            "CREATE TABLE changes (row INTEGER PRIMARY KEY, cells BLOB, answers BLOB);"
            "CREATE TABLE lines (key BLOB, confidence REAL, line BLOB);"
            "CREATE TABLE earlier (key BLOB, line BLOB);"
            "CREATE INDEX earlier_keys ON earlier (key);"
        )
        self.columns: set[str] = set()
        self._omitted: dict[int | None, str] = {}

    def set_cells(self, number: int, cells: dict[str, str], answers: Sequence[Answer] = ()) -> None:
        if cells:
            self.columns.update(cells)
            stored = number, marshal.dumps(cells), marshal.dumps(list(answers))
            self._store.execute("INSERT INTO changes VALUES (?, ?, ?)", stored)

    def omit(self, number: int, reason: str) -> Sequence[Answer]:
        """Note that a changed row is not in the output after all, and give the answers that it had."""
        self._omitted[number] = reason
        (stored,) = self._store.execute("SELECT answers FROM changes WHERE row = ?", (number,)).fetchone()
        answers: Sequence[Answer] = marshal.loads(stored)
        return answers

    def __call__(self, number: int) -> Mapping[str, str]:
        found = self._store.execute("SELECT cells FROM changes WHERE row = ?", (number,)).fetchone()
        return marshal.loads(found[0]) if found else {}

    def add_lines(self, lines: Iterable[ReviewLine]) -> None:
        rows = ((_key(line), line.confidence, marshal.dumps(tuple(line))) for line in lines)
        self._store.executemany("INSERT INTO lines VALUES (?, ?, ?)", rows)

    def add_earlier_line(self, line: ReviewLine) -> None:
        """One that the review file had before this run."""
        self._store.execute("INSERT INTO earlier VALUES (?, ?)", (_key(line), marshal.dumps(tuple(line))))

    def forget_earlier_lines(self) -> None:
        self._store.execute("DELETE FROM earlier")

    def lines(self) -> Iterator[tuple[ReviewLine | None, list[ReviewLine]]]:
        """This run's lines, the least sure first, each with the earlier ones of its key. Then the rest of those."""
        joined = self._store.execute(
            "SELECT lines.rowid, lines.line, earlier.line FROM lines LEFT JOIN earlier USING (key) "
            "ORDER BY confidence, lines.rowid"
        )
        for (_, stored), rows in groupby(joined, lambda row: row[:2]):
            if (line := _line(stored)).row in self._omitted:
                line = not_written(line, self._omitted[line.row])
            yield line, [_line(earlier) for *_, earlier in rows if earlier]
        for (stored,) in self._store.execute("SELECT line FROM earlier WHERE key NOT IN (SELECT key FROM lines)"):
            yield None, [_line(stored)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._store.close()
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(
                f"Cannot keep the results in the temporary folder: {error}. Free some space, or set TMPDIR to a "
                "folder on another disk."
            ) from error


def _key(line: ReviewLine) -> bytes:
    return line.key.encode(errors="surrogatepass")


def _line(stored: bytes) -> ReviewLine:
    return ReviewLine._make(marshal.loads(stored))

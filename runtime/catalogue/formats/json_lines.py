"""JSON Lines: one object on each line."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from runtime.catalogue.formats.table import Hints, Row, Table
from runtime.catalogue.formats.text_files import choose_encoding, encoding_problem, open_text
from runtime.errors import DataError

_COLUMN_SEARCH_ROWS = 1000


class JsonLines(Table):
    suffixes = (".jsonl", ".ndjson", ".json")
    is_nested = has_true_nulls = True

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        self.encoding = choose_encoding(path, hints.encoding)
        first = list(islice(self.rows(), _COLUMN_SEARCH_ROWS))
        if first and all(row.problem for row in first):
            raise DataError(f"Row {first[0].number}: {first[0].problem}. JSON Lines has one object on each line.")
        self.columns = list({column: None for row in first if not row.problem for column in row.cells}) or ["text"]

    def rows(self) -> Iterator[Row]:
        with open_text(self.path, self.encoding) as file:
            for number, raw in enumerate(file, 1):
                # Files that were joined with `cat` have a byte order mark at each joint.
                if line := raw.lstrip("\ufeff").strip():
                    yield self._row(number, line)

    def _row(self, number: int, line: str) -> Row:
        try:
            cells = json.loads(line)
            problem = encoding_problem(line, self.encoding) if isinstance(cells, dict) else "it is not a JSON object"
        except (ValueError, RecursionError) as error:
            cells, problem = None, f"it is not valid JSON ({str(error).replace('line 1 ', '')})"
        return Row(number, cells if isinstance(cells, dict) else {"text": line}, problem, line)

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        with out.open("wb") as file:
            file.writelines(to_json(row) + b"\n" for row in rows)


def to_json(value: Any) -> bytes:
    # A lone surrogate has no UTF-8, and its backslash escape is the JSON for it.
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="backslashreplace")


def line_with(row: Row, table: Table, key: str, value: Any) -> bytes:
    """A row as a line of JSON, with one more key unless the value is None. A JSON row keeps its own spelling."""
    if not isinstance(table, JsonLines) or row.raw is None or (value is not None and key in row.cells) or not row.cells:
        return to_json(row.cells if value is None else {**row.cells, key: value}) + b"\n"
    line = row.raw.encode(errors="surrogateescape")
    return (line if value is None else line[:-1] + b", " + to_json({key: value})[1:]) + b"\n"

"""JSON Lines: one object on each line."""

import json
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from runtime.catalogue.formats.table import Hints, Row, Table
from runtime.catalogue.formats.text_files import choose_encoding, encoding_problem, open_text
from runtime.errors import DataError

# Python's own limit depends on the depth of the call, so a row that was read could fail to be written.
MAX_DEPTH = 100
_MARK = secrets.token_hex(16)
_MARKED_NUMBER = re.compile(f'"{_MARK}([^"]+)"')


class Number(Decimal):
    """A number that a float would write differently, such as 19.90 or one of twenty digits."""

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text


class JsonLines(Table):
    suffixes = (".jsonl", ".ndjson")
    is_nested = has_true_nulls = True

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        self.encoding = choose_encoding(path, hints.encoding)
        # Any row may have a key that no earlier one has, so all are read.
        columns = {column: None for row in self.rows() if not row.problem for column in row.cells}
        if not columns and (bad := next((row for row in self.rows() if row.problem), None)):
            raise DataError(f"Row {bad.number}: {bad.problem}. JSON Lines has one object on each line.")
        self.columns = list(columns) or ["text"]

    def rows(self) -> Iterator[Row]:
        with open_text(self.path, self.encoding) as file:
            for number, raw in enumerate(file, 1):
                # Files that were joined with `cat` have a byte order mark at each joint.
                if line := raw.lstrip("\ufeff").strip():
                    yield self._row(number, line)

    def _row(self, number: int, line: str) -> Row:
        try:
            cells = from_json(line)
            problem = encoding_problem(line, self.encoding) if isinstance(cells, dict) else "it is not a JSON object"
            if line.count("[") + line.count("{") > MAX_DEPTH and is_too_deep(cells):
                cells, problem = None, f"it is nested more than {MAX_DEPTH} deep"
        except (ValueError, RecursionError) as error:
            cells, problem = None, f"it is not valid JSON ({str(error).replace('line 1 ', '')})"
        return Row(number, cells if isinstance(cells, dict) else {"text": line}, problem, line)

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        with out.open("wb") as file:
            file.writelines(to_json(row) + b"\n" for row in rows)


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        nested = (it.values() if isinstance(it, dict) else it for it in level if isinstance(it, dict | list))
        if not (level := [item for items in nested for item in items]):
            return False
    return True


def _read_float(text: str) -> float | Number:
    try:
        return number if repr(number := float(text)) == text else Number(text)
    except ArithmeticError as error:
        raise ValueError(f"the number {text:.40} is out of range") from error


from_json = json.JSONDecoder(parse_float=_read_float).decode


def to_json(value: Any, indent: int | None = None) -> bytes:
    # `json` can write a `Number` only as a string, so that string gets a mark by which its quotes are taken off.
    text = json.dumps(value, ensure_ascii=False, default=_spell, indent=indent)
    # A lone surrogate has no UTF-8, and its backslash escape is the JSON for it.
    return _MARKED_NUMBER.sub(r"\1", text).encode(errors="backslashreplace")


def _spell(value: Any) -> str:
    return f"{_MARK}{value!s}" if isinstance(value, Number) else str(value)


def line_with(row: Row, table: Table, added: Mapping[str, Any]) -> bytes:
    """A row as a line of JSON, with more keys. A JSON row keeps its own spelling."""
    if not isinstance(table, JsonLines) or row.raw is None or not row.cells or not added.keys().isdisjoint(row.cells):
        return to_json({**row.cells, **added}) + b"\n"
    line = row.raw.encode(errors="surrogateescape")
    return (line[:-1] + b", " + to_json(added)[1:] if added else line) + b"\n"

"""One JSON value: an array of rows, `{"data": rows}`, or SQuAD 1.1 and 2.0, with a row for each question."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from runtime.catalogue.formats.json_lines import MAX_DEPTH, from_json, is_too_deep, to_json
from runtime.catalogue.formats.table import Changes, Hints, Row, Table
from runtime.errors import DataError

_ARRAY = re.compile(rb"\[\s*\{")
_WRAPPED = re.compile(rb'\{\s*(?:"version"\s*:[^,]*,\s*)?"data"\s*:\s*\[\s*\{')
_INDENT = re.compile(rb"\n( +)")
_NEXT_LINE = re.compile(rb"\}\s*\n\s*\{")


class _Paragraph(msgspec.Struct):
    context: str
    qas: list[dict[str, Any]]


class _Article(msgspec.Struct):
    paragraphs: list[_Paragraph]
    title: str = ""


class JsonDocument(Table):
    """It is held in memory."""

    suffixes = (".json",)
    is_nested = has_true_nulls = True

    @staticmethod
    def begins(start: bytes) -> bool:
        return bool(_ARRAY.match(start) or (_WRAPPED.match(start) and not _NEXT_LINE.search(start)))

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        content = path.read_bytes()
        try:
            text = content.decode(hints.encoding or json.detect_encoding(content), "surrogatepass")
            self._document = from_json(text.removeprefix("\ufeff"))
            if is_too_deep(self._document):
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
            self._objects = self._document["data"] if isinstance(self._document, dict) else self._document
            self._rows = msgspec.convert(self._objects, list[dict[str, Any]])
            if "paragraphs" in self._rows[0]:
                self._rows = [
                    {"title": article.title, "context": paragraph.context, **asked}
                    for article in msgspec.convert(self._rows, list[_Article])
                    for paragraph in article.paragraphs
                    for asked in paragraph.qas
                ]
                self._objects = [asked for it in self._objects for part in it["paragraphs"] for asked in part["qas"]]
        except UnicodeError as error:
            raise DataError(f"The file is not UTF-8 ({error}). Name its encoding with --encoding.") from error
        except (ValueError, LookupError, RecursionError, msgspec.ValidationError) as error:
            raise DataError(f"This cannot be read as a JSON array of rows or as SQuAD JSON: {error}.") from error
        self.columns = list({column: None for row in self._rows for column in row})
        self._indent = len(match[1]) if (match := _INDENT.search(content[:200])) else None

    def rows(self) -> Iterator[Row]:
        return (Row(number, cells) for number, cells in enumerate(self._rows, 1))

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        """The same document, in which an object gains only the keys that it gets a value for."""
        for number, row in enumerate(self._objects, 1):
            for column, value in changes(number).items():
                has_labels = column not in row and isinstance(row.get("attributes"), dict)
                cells = row["attributes"] if has_labels else row
                cells[column] = [value] if isinstance(cells.get(column), list) else value
        out.write_bytes(to_json(self._document, self._indent) + b"\n")

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        with out.open("wb") as file:
            file.write(b"[")
            file.writelines((b",\n" if at else b"\n") + to_json(row) for at, row in enumerate(rows))
            file.write(b"\n]\n")

"""One JSON value: an array of rows, `{"data": rows}`, or SQuAD 1.1 and 2.0, with a row for each question."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from runtime.catalogue.formats.table import Hints, Row, Table
from runtime.errors import DataError

_ARRAY = re.compile(rb"\[\s*\{")
_WRAPPED = re.compile(rb'\{\s*(?:"version"\s*:[^,]*,\s*)?"data"\s*:\s*\[\s*\{')
_NEXT_LINE = re.compile(rb"\}\s*\n\s*\{")


class _Paragraph(msgspec.Struct):
    context: str
    qas: list[dict[str, Any]]


class _Article(msgspec.Struct):
    paragraphs: list[_Paragraph]
    title: str = ""


class JsonDocument(Table):
    """It is held in memory."""

    suffixes = ()
    is_nested = has_true_nulls = True

    @staticmethod
    def begins(start: bytes) -> bool:
        return bool(_ARRAY.match(start) or (_WRAPPED.match(start) and not _NEXT_LINE.search(start)))

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        content = path.read_bytes()
        try:
            parsed = json.loads(content.decode(hints.encoding) if hints.encoding else content)
            self._rows = msgspec.convert(parsed["data"] if isinstance(parsed, dict) else parsed, list[dict[str, Any]])
            if "paragraphs" in self._rows[0]:
                self._rows = [
                    {"title": article.title, "context": paragraph.context, **asked}
                    for article in msgspec.convert(self._rows, list[_Article])
                    for paragraph in article.paragraphs
                    for asked in paragraph.qas
                ]
        except (ValueError, LookupError, RecursionError, msgspec.ValidationError) as error:
            raise DataError(f"This cannot be read as a JSON array of rows or as SQuAD JSON: {error}.") from error
        self.columns = list({column: None for row in self._rows for column in row})

    def rows(self) -> Iterator[Row]:
        return (Row(number, cells) for number, cells in enumerate(self._rows, 1))

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        raise DataError("JSON is written as JSON Lines only.")

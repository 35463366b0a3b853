"""SQuAD 1.1 and 2.0 JSON, as a row for each question."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from runtime.catalogue.formats.table import Hints, Row, Table
from runtime.errors import DataError

_START = re.compile(rb'\s*\{\s*(?:"\w+"\s*:\s*[^,\[{]*,\s*)*"data"\s*:\s*\[\s*\{')


class _Paragraph(msgspec.Struct):
    context: str
    qas: list[dict[str, Any]]


class _Article(msgspec.Struct):
    paragraphs: list[_Paragraph]
    title: str = ""


class _File(msgspec.Struct):
    data: list[_Article]


class Squad(Table):
    """It is one JSON value, so it is held in memory."""

    suffixes = ()
    is_nested = has_true_nulls = True

    @staticmethod
    def begins(start: bytes) -> bool:
        return bool(_START.match(start)) and b'"paragraphs"' in start

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        content = path.read_bytes()
        try:
            parsed = json.loads(content.decode(hints.encoding) if hints.encoding else content)
            self._articles = msgspec.convert(parsed, _File).data
        except (ValueError, LookupError, RecursionError, msgspec.ValidationError) as error:
            raise DataError(f"This looks like SQuAD JSON, but cannot be read as such: {error}.") from error
        self.columns = ["id", "title", "context", "question", "answers"]

    def rows(self) -> Iterator[Row]:
        questions = (
            {"id": asked.get("id"), "title": article.title, "context": paragraph.context, **asked}
            for article in self._articles
            for paragraph in article.paragraphs
            for asked in paragraph.qas
        )
        return (Row(number, cells) for number, cells in enumerate(questions, 1))

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        raise DataError("SQuAD JSON is not written. Choose .jsonl.")

"""The AliExpress triples of Xu et al. (2019): title, attribute and value, separated by U+0001."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from runtime.catalogue.formats.table import Changes, Hints, Row, Table, as_text
from runtime.catalogue.formats.text_files import choose_encoding, encoding_problem, open_copy, open_text

SEPARATOR = "\x01"
_NEWLINES = "\r\n"
_LETTER_AND_DIGIT = re.compile(r"(?<=[^\W\d_])(?=\d)|(?<=\d)(?=[^\W\d_])")


class Triples(Table):
    """Rows come with the cleaning of Shinzato et al. (2022, section 4.1). Duplicates merge with their product."""

    suffixes = (".txt",)
    has_null_markers = False  # Here NULL says that the title has no value.

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        self.encoding = choose_encoding(path, hints.encoding)
        self.columns = ["text", "attribute", "value"]

    def rows(self) -> Iterator[Row]:
        with open_text(self.path, self.encoding) as file:
            for number, raw in enumerate(file, 1):
                parts = [" ".join(html.unescape(part).split()) for part in raw.split(SEPARATOR)]
                if len(parts) == len(self.columns):
                    parts[1] = _LETTER_AND_DIGIT.sub(" ", parts[1]).rstrip(": ")
                    cells = dict(zip(self.columns, parts, strict=True))
                    yield Row(number, cells, encoding_problem(raw, self.encoding), raw)
                elif any(parts):
                    yield Row(number, {"text": raw}, f"it has {len(parts)} parts, and a triple has 3", raw)

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        with open_text(self.path, self.encoding) as source, open_copy(out, self.path, self.encoding) as file:
            for number, raw in enumerate(source, 1):
                if value := changes(number).get("value"):
                    kept = raw.rpartition(SEPARATOR)[0]
                    file.write(f"{kept}{SEPARATOR}{_one_line(value)}{raw[len(raw.rstrip(_NEWLINES)) :]}")
                else:
                    file.write(raw)

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        with open_text(out, "utf-8", "w") as file:
            file.writelines(SEPARATOR.join(_one_line(row.get(name)) for name in columns) + "\n" for row in rows)


def _one_line(cell: Any) -> str:
    return " ".join(as_text(cell).replace(SEPARATOR, " ").split())

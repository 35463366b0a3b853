"""Setting cells in a worksheet's XML as it streams past.

openpyxl would hold the whole workbook in memory, and drop its charts and much of its formatting on saving.
Here every other part of the file is copied byte for byte.
"""

import io
import re
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml import sax
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

_MERGE = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')


def merged_ranges(source: Path, part: str) -> set[tuple[int, int, int, int]]:
    """The (left, top, right, bottom) of each merged range, which openpyxl does not read in streaming."""
    found, tail = set(), b""
    with zipfile.ZipFile(source) as book, book.open(part) as sheet:
        while block := sheet.read(1 << 20):
            for corners in _MERGE.findall(tail + block):
                (top, left), (bottom, right) = (coordinate_to_tuple(corner.decode()) for corner in corners)
                found.add((left, top, right, bottom))
            tail = block[-100:]
    return found


def patch_sheet(source: Path, out: Path, part: str, width: int, cells: Callable[[int], dict[int, str]]) -> None:
    """Copy a workbook. In the sheet `part`, set each row's `cells(number)`: text by column, from 1."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        for entry in old.infolist():
            large = entry.file_size > zipfile.ZIP64_LIMIT // 8
            with old.open(entry) as reading, new.open(entry.filename, "w", force_zip64=large) as writing:
                if entry.filename == part:
                    with io.TextIOWrapper(writing, "utf-8", newline="") as text:
                        sax.parse(reading, _Patcher(text, width, cells))
                else:
                    shutil.copyfileobj(reading, writing)


class _Patcher(XMLGenerator):
    def __init__(self, out: Any, width: int, cells: Callable[[int], dict[int, str]]) -> None:
        super().__init__(out, "utf-8", short_empty_elements=True)
        self._width = width
        self._cells = cells
        self._row = self._column = 0
        self._prefix = ""
        self._pending: dict[int, str] = {}
        self._skipping = False

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        if self._skipping:
            return
        values = dict(attrs.items())
        if name.rpartition(":")[2] == "worksheet":
            self._prefix = name.removesuffix("worksheet")
        elif name == f"{self._prefix}dimension":
            _, _, right, bottom = range_boundaries(values["ref"])
            values["ref"] = f"A1:{get_column_letter(max(right or 1, self._width))}{bottom or 1}"
        elif name == f"{self._prefix}row":
            self._row, self._column = int(values.get("r", self._row + 1)), 0
            self._pending = self._cells(self._row)
            values.pop("spans", None)
        elif name == f"{self._prefix}c":
            self._column = coordinate_to_tuple(values["r"])[1] if "r" in values else self._column + 1
            self._write_pending(before=self._column)
            if self._column in self._pending:
                self._write_cell(self._column, {"s": values["s"]} if "s" in values else {})
                self._skipping = True
                return
        super().startElement(name, AttributesImpl(values))

    def endElement(self, name: str) -> None:
        if self._skipping:
            self._skipping = name != f"{self._prefix}c"
            return
        if name == f"{self._prefix}row":
            self._write_pending(before=self._width + 1)
        super().endElement(name)

    def characters(self, content: str) -> None:
        # A carriage return that is written as it is would be read back as a line feed.
        first, *rest = ("" if self._skipping else content).split("\r")
        super().characters(first)
        for piece in rest:
            self.ignorableWhitespace("&#13;")
            super().characters(piece)

    def _write_pending(self, before: int) -> None:
        for column in sorted(column for column in self._pending if column < before):
            self._write_cell(column, {})

    def _write_cell(self, column: int, style: dict[str, str]) -> None:
        """An inline string, which is text whatever it begins with."""
        reference = f"{get_column_letter(column)}{self._row}"
        elements = {"c": {"r": reference, "t": "inlineStr", **style}, "is": {}, "t": {}}
        for name, values in elements.items():
            super().startElement(self._prefix + name, AttributesImpl(values))
        self.characters(self._pending.pop(column))
        for name in reversed(elements):
            super().endElement(self._prefix + name)

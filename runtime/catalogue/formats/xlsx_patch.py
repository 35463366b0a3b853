"""Setting cells in a worksheet's XML as it streams past.

openpyxl would hold the whole workbook in memory, and drop its charts and much of its formatting on saving.
Here every other part of the file is copied byte for byte.
"""

import io
import re
import shutil
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml import sax
from xml.dom import minidom
from xml.sax.saxutils import XMLGenerator
from xml.sax.xmlreader import AttributesImpl

from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter

from runtime.catalogue.formats.xlsx_features import MAX_COLUMNS, Range

_LAST_COLUMN = re.compile(r"[A-Z]+(?=\$?\d*$)")


def patch_sheet(
    source: Path,
    out: Path,
    part: str,
    title: str,
    cells: Callable[[int], dict[int, str]],
    header: Range | None,
    tables: Mapping[str, Sequence[str]],
) -> None:
    """Copy a workbook. In the sheet `title`, whose XML is `part`, set each row's `cells(number)`.

    Those are text by column, from 1. `header` is given if it gains columns, and the sheet's filter then grows to it.
    `tables` has the names of the columns that Excel tables gain, by their part.
    """
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        for entry in old.infolist():
            large = entry.file_size > zipfile.ZIP64_LIMIT // 8
            with old.open(entry) as reading, new.open(entry.filename, "w", force_zip64=large) as writing:
                if entry.filename == part:
                    with io.TextIOWrapper(writing, "utf-8", newline="") as text:
                        sax.parse(reading, _Patcher(text, cells, header))
                elif entry.filename in tables:
                    writing.write(_grown_table(reading.read(), tables[entry.filename]))
                elif header and entry.filename == "xl/workbook.xml":
                    writing.write(_grown_filter_name(reading.read(), title, header.right))
                else:
                    shutil.copyfileobj(reading, writing)


def _widened(reference: str, right: int) -> str:
    """A range such as "A1:C9" that reaches at least to the column `right`."""
    if Range.parse(reference).right >= right:
        return reference
    corners = reference.split(":")
    return f"{corners[0]}:{_LAST_COLUMN.sub(get_column_letter(right), corners[-1])}"


def _grown_filter_name(xml: bytes, title: str, right: int) -> bytes:
    """The workbook repeats a sheet's filter as a hidden name."""
    document = minidom.parseString(xml)
    for name in document.getElementsByTagNameNS("*", "definedName"):
        if name.getAttribute("name") == "_xlnm._FilterDatabase" and isinstance(text := name.firstChild, minidom.Text):
            sheet, _, reference = text.data.rpartition("!")
            if sheet in (title, "'" + title.replace("'", "''") + "'") and ":" in reference:
                text.data = f"{sheet}!{_widened(reference, right)}"
                return document.toxml("utf-8")
    return xml


def _grown_table(xml: bytes, names: Sequence[str]) -> bytes:
    # Unlike ElementTree, minidom keeps the namespace prefixes, which Excel refers to by name.
    document = minidom.parseString(xml)
    ranged = [it for tag in ("table", "autoFilter", "sortState") for it in document.getElementsByTagNameNS("*", tag)]
    right = Range.parse(ranged[0].getAttribute("ref")).right + len(names)
    for element in ranged:
        element.setAttribute("ref", _widened(element.getAttribute("ref"), right))
    (parent,) = document.getElementsByTagNameNS("*", "tableColumns")
    columns = parent.getElementsByTagNameNS("*", "tableColumn")
    for number, name in enumerate(names, 1 + max(int(column.getAttribute("id")) for column in columns)):
        column = parent.appendChild(document.createElement(columns[0].tagName))
        column.setAttribute("id", str(number))
        column.setAttribute("name", name)
    parent.setAttribute("count", str(len(columns) + len(names)))
    return document.toxml("utf-8")


class _Patcher(XMLGenerator):
    def __init__(self, out: Any, cells: Callable[[int], dict[int, str]], header: Range | None) -> None:
        super().__init__(out, "utf-8", short_empty_elements=True)
        self._header = header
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
        elif self._header and name.removeprefix(self._prefix) in ("dimension", "autoFilter", "sortState"):
            if "ref" in values and Range.parse(values["ref"]).top <= self._header.top + 1:
                values["ref"] = _widened(values["ref"], self._header.right)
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
            self._write_pending(before=MAX_COLUMNS + 1)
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

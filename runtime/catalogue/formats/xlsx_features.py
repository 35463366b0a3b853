"""A worksheet's merged cells, Excel tables and dropdowns, none of which openpyxl reads in streaming."""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from openpyxl.utils.cell import range_boundaries

MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
_BLOCK = 1 << 20
_CELLS_START = re.compile(rb"<(?:\w+:)?sheetData\s*>")
_CELLS_END = re.compile(rb"</(?:\w+:)?sheetData\s*>")


class Range(NamedTuple):
    """Columns and rows count from 1, and both ends are inside."""

    left: int
    top: int
    right: int
    bottom: int

    @staticmethod
    def parse(reference: str) -> "Range":
        left, top, right, bottom = range_boundaries(reference)
        return Range(left or 1, top or 1, right or MAX_COLUMNS, bottom or MAX_ROWS)


class ExcelTable(NamedTuple):
    """A range that was made with "Format as Table"."""

    part: str
    cells: Range
    has_totals: bool


@dataclass(frozen=True)
class Features:
    merges: list[Range]
    tables: list[ExcelTable]
    dropdowns: list[tuple[Range, list[str]]]


def read_features(book: zipfile.ZipFile, part: str, look_up: Callable[[str], list[str]]) -> Features:
    """`look_up` gives the values of the cells that a formula refers to."""
    with book.open(part) as file:
        sheet = _without_cells(file)
    merges = [Range.parse(merge.attrib["ref"]) for merge in sheet.iterfind("{*}mergeCells/{*}mergeCell")]
    return Features(merges, list(_tables(book, part)), list(_dropdowns(sheet, look_up)))


def _without_cells(file: IO[bytes]) -> Element:
    """The sheet's XML less its cells, which may not fit in memory."""
    head = b""
    while not (start := _CELLS_START.search(head)) and (block := file.read(_BLOCK)):
        head += block
    if not start:
        return fromstring(head)
    rest = head[start.end() :]
    while not (end := _CELLS_END.search(rest)) and (block := file.read(_BLOCK)):
        rest = rest[-100:] + block
    return fromstring(head[: start.end()] + (rest[end.start() :] if end else b"") + file.read())


def _tables(book: zipfile.ZipFile, part: str) -> Iterator[ExcelTable]:
    folder, name = posixpath.split(part)
    if (links := f"{folder}/_rels/{name}.rels") not in book.namelist():
        return
    for link in fromstring(book.read(links)):
        if link.attrib["Type"].endswith("/table"):
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            table = fromstring(book.read(target))
            yield ExcelTable(target, Range.parse(table.attrib["ref"]), table.get("totalsRowCount", "0") != "0")


def _dropdowns(sheet: Element, look_up: Callable[[str], list[str]]) -> Iterator[tuple[Range, list[str]]]:
    """Excel stores those whose list is on another sheet as an extension, where `sqref` is an element."""
    for rule in sheet.iterfind(".//{*}dataValidation[@type='list']"):
        source = "".join(text for formula in rule.iterfind("{*}formula1") for text in formula.itertext()).strip()
        listed = source[1:-1].replace('""', '"').split(",") if source.startswith('"') else look_up(source)
        if values := [value.strip() for value in listed if value.strip()]:
            for reference in (rule.get("sqref") or rule.findtext("{*}sqref", "")).split():
                yield Range.parse(reference), values

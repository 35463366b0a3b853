"""CSV and TSV in any usual dialect."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from runtime.catalogue.formats.header import HEADER_SEARCH_ROWS, filled_width, find_header, widest_row
from runtime.catalogue.formats.table import Changes, Grid, Hints, Row, Table, as_text
from runtime.catalogue.formats.text_files import choose_encoding, encoding_problem, open_copy, open_text
from runtime.errors import DataError

_DELIMITERS = ",;\t|"
_LARGEST_CELL = 1 << 26
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")


@dataclass(frozen=True, slots=True)
class Record:
    cells: list[str]
    raw: str
    problem: str | None = None


def defuse(value: str) -> str:
    """A value that a spreadsheet would run as a formula, with the apostrophe that makes it text."""
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


class Delimited(Grid):
    suffixes = (".csv", ".tsv", ".txt")

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        self.encoding = choose_encoding(path, hints.encoding)
        # The delimiter is the one that shows a header.
        starts = {sign: list(islice(self._records(sign), HEADER_SEARCH_ROWS)) for sign in _DELIMITERS}
        cells = {sign: [record.cells for record in records] for sign, records in starts.items()}
        headers = {sign: at for sign in cells if (at := find_header(cells[sign], hints.match_header)) is not None}
        headers = headers or {sign: widest_row(cells[sign]) for sign in cells if sign == "," or any(cells[sign])}
        self.delimiter = max(headers, key=lambda sign: len(cells[sign][headers[sign]]))
        self._skipped = headers[self.delimiter] + 1
        header = starts[self.delimiter][self._skipped - 1]
        below = [it for it in starts[self.delimiter][self._skipped :] if filled_width(it.cells)]
        self._unnamed = int(_has_row_names(header, below, self.delimiter, hints))
        self._set_header([""] * self._unnamed + header.cells)
        # Some programs end every row but the header with a delimiter.
        body = [row for row in cells[self.delimiter][self._skipped :] if filled_width(row)]
        self._max_cells = max(len(self.columns), min(map(len, body)) if len(body) > 1 else 0)
        quotes_all = header.raw.count('"') >= 2 * len(header.cells)
        self._writer = csv.writer(
            _Echo(), delimiter=self.delimiter, quoting=csv.QUOTE_ALL if quotes_all else csv.QUOTE_MINIMAL
        )

    def origin(self) -> str:
        return super().origin() + " Each row begins with a row name, as R writes them." * self._unnamed

    def rows(self) -> Iterator[Row]:
        for number, record in islice(enumerate(self._records(self.delimiter), 1), self._skipped, None):
            if row := self._row(number, record):
                yield row

    def copies_to(self, suffix: str) -> bool:
        if suffix == ".tsv" or (suffix == ".csv" and self.path.suffix.lower() == ".tsv"):
            return (suffix == ".tsv") == (self.delimiter == "\t")
        return suffix in self.suffixes

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        positions = self._positions(added)
        width = max(positions.values()) + 1
        with open_copy(out, self.path, self.encoding) as file:
            for number, record in enumerate(self._records(self.delimiter), 1):
                new = {name: name for name in added} if number == self._skipped else changes(number)
                if new and number == self._skipped:
                    file.write(
                        self._changed(record, width - self._unnamed, {positions[it] - self._unnamed: it for it in new})
                    )
                elif new or (
                    added and number > self._skipped and (row := self._row(number, record)) and not row.problem
                ):
                    file.write(self._changed(record, width, {positions[name]: new[name] for name in new}))
                else:
                    file.write(record.raw)

    def _changed(self, record: Record, width: int, new: dict[int, str]) -> str:
        """A row that used no quoting keeps its cells to the letter, inch marks too."""
        ending = _ending(record.raw)
        unquoted = self.delimiter.join(record.cells) + ending == record.raw
        cells = record.cells + [""] * (width - len(record.cells))
        for at, value in new.items():
            cells[at] = defuse(value)
            if unquoted and (self.delimiter != "\t" or value.startswith('"') or not value.isprintable()):
                cells[at] = self._line([cells[at]])
        return (self.delimiter.join(cells) if unquoted else self._line(cells)) + ending

    def _line(self, cells: list[str]) -> str:
        # The writer quotes only the line breaks that are in its terminator, so it gets both, and they are cut off.
        line: str = self._writer.writerow(cells)
        return line.removesuffix("\r\n")

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        own = like if isinstance(like, Delimited) else None
        is_tabbed = out.suffix.lower() == ".tsv" or (out.suffix.lower() == ".txt" and own and own.delimiter == "\t")
        delimiter = "\t" if is_tabbed else ";" if own and own.delimiter == ";" else ","
        # Excel reads UTF-8 only after a byte order mark.
        from_spreadsheet = like is not None and (".xlsx" in like.suffixes or like.encoding != "utf-8")
        with open_text(out, "utf-8-sig" if from_spreadsheet else "utf-8", "w") as file:
            writer = csv.writer(file, delimiter=delimiter)
            writer.writerow(columns)
            writer.writerows([as_text(row.get(column)) for column in columns] for row in rows)

    def _row(self, number: int, record: Record) -> Row | None:
        if record.problem:
            return Row(number, {self.columns[0]: record.raw}, record.problem, record.raw)
        row = self._to_row(number, record.cells, record.raw)
        problem = row and (encoding_problem(record.raw, self.encoding) or self._surplus(record.cells))
        return replace(row, problem=problem) if row and problem else row

    def _surplus(self, cells: list[str]) -> str | None:
        """A delimiter in an unquoted cell shifts the rest of its row, even if only blanks pass the header's end."""
        width = len(self.columns)
        if len(cells) <= width:
            return None
        is_split = _has_leading_space(cells) and not _has_leading_space(self._header)
        if is_split or len(cells) > self._max_cells or filled_width(cells) > width:
            return f"it has {len(cells)} cells, and the header has {width}"
        return None

    def _records(self, delimiter: str) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), _LARGEST_CELL))
        taken: list[str] = []
        with open_text(self.path, self.encoding) as file:

            def lines() -> Iterator[str]:
                for line in file:
                    taken.append(line)
                    yield line

            reader = csv.reader(lines(), delimiter=delimiter, strict=True)
            while True:
                taken.clear()
                try:
                    record = Record(next(reader), "".join(taken))
                except StopIteration:
                    return
                except csv.Error as error:
                    if "field limit" in str(error):
                        raise DataError(
                            f"A cell near line {reader.line_num:,} never ends: check its quotes."
                        ) from error
                    span = f"; it takes in {len(taken):,} lines" if len(taken) > 1 else ""
                    record = Record([], "".join(taken), f"its quotes do not match ({error}{span})")
                if not record.problem and _swallows_rows(record.cells, taken, delimiter):
                    record = Record([], record.raw, f"its quotes do not match (one takes in {len(taken):,} lines)")
                if delimiter == "\t" and (record.problem or (len(taken) > 1 and "\t" in "".join(record.cells))):
                    # Much TSV is written with no quoting, and there a quote is an ordinary character.
                    yield from (Record(line.rstrip("\r\n").split("\t"), line) for line in taken)
                else:
                    yield record


class _Echo:
    def write(self, line: str) -> str:
        return line


def _has_row_names(header: Record, rows: list[Record], delimiter: str, hints: Hints) -> bool:
    """R's `write.table` begins each row with its name, and gives that column no cell in the header."""
    names = [row.cells[0] for row in rows]
    if not rows or len(set(names)) < len(rows) or any(len(row.cells) != len(header.cells) + 1 for row in rows):
        return False
    is_quoted = all(it.raw.startswith('"') and not it.raw.rstrip("\r\n").endswith(delimiter) for it in [header, *rows])
    is_counted = names == [str(number) for number in range(1, len(rows) + 1)]
    is_numbered = is_counted or (is_quoted and all(map(str.isdecimal, names)))
    # The other reading is that every row ends in a spare delimiter, which leaves its last cell empty.
    if any(row.cells[-1].strip() for row in rows):
        return is_numbered or (is_quoted and len(rows) > 1 and all(row.cells[-1].strip() for row in rows))
    if is_numbered and hints.match_header(header.cells[:1]):
        return True
    if is_numbered and is_quoted:
        raise DataError(
            "Every row has one cell more than the header, and it may be the first or the last. If the rows begin "
            "with R's row names, write the file with row.names = FALSE. Otherwise add a name at the header's end."
        )
    return False


def _has_leading_space(cells: list[str]) -> bool:
    return any(cell.startswith(" ") and cell.strip() for cell in cells[1:])


def _swallows_rows(cells: list[str], lines: list[str], delimiter: str) -> bool:
    """Whether an unclosed quote ran on to an inch mark: each of the record's lines is then a whole row by itself.

    A comma that a space follows is not counted, since it belongs to a sentence.
    """
    if len(lines) < 2 or len(cells) < 2:
        return False
    has_inch_mark = any(cell[-1].isalnum() and not cell[0].isspace() for cell in cells if len(cell.splitlines()) > 1)
    counts = (line.count(delimiter) - line.count(f"{delimiter} ") for line in lines if line.strip())
    return has_inch_mark and min(counts) >= len(cells) - 1


def _ending(raw: str) -> str:
    return raw[len(raw.removesuffix("\n").removesuffix("\r")) :]

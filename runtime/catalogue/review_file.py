"""The review file on disk: the lasting record of what was proposed, written and decided.

Rewriting a large one takes seconds, so `ave-review` first appends each decision to a journal beside it. Whoever reads
the file reads the journal too, and whoever rewrites the file takes the journal's decisions into it.
"""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from runtime.catalogue.formats import format_for, open_table
from runtime.catalogue.formats.delimited import Delimited, defuse
from runtime.catalogue.formats.feed import Feed
from runtime.catalogue.formats.header import HeaderMatch
from runtime.catalogue.formats.table import Hints, Table
from runtime.catalogue.names import plain
from runtime.catalogue.review_line import REVIEW_COLUMNS, ReviewError, ReviewLine, is_review_header
from runtime.errors import DataError

_EMPTY_BYTES = 4
"""JSON with no lines is "[]"."""


class Change(NamedTuple):
    line: ReviewLine
    """With its new decision, which is blank if one was taken back."""
    replaces: tuple[str, str]
    """The line's verdict until then. If the file has yet another by now, that one is later, and stands."""


@dataclass(frozen=True)
class ReviewFile:
    path: Path
    encoding: str | None = None
    """For a file that a spreadsheet has saved in another encoding than Unicode."""

    @property
    def journal(self) -> Path:
        return self.path.with_name(f"{self.path.name}.journal")

    def exists(self) -> bool:
        return self.path.exists() or self.journal.exists()

    def signature(self) -> tuple[int, int] | None:
        return file_signature(self.path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One command at a time may rewrite the file. The lock ends with its process, however that ends."""
        if not self.path.parent.is_dir():
            raise DataError(f"Cannot write {self.path}: there is no such folder.")
        if format_for(self.path) is Feed:
            raise DataError(f"A review file cannot be XML. End {self.path} in .csv or .xlsx.")
        real = self.path.resolve()
        lock = FileLock(real.with_name(f".{real.name}.lock"), timeout=0, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise DataError(f"{self.path} is in use by another ave-review or ave-extract. Stop that first.") from None
        try:
            yield
        finally:
            # Windows removes it on release. Elsewhere, a process that locks a removed file tries again.
            if os.name == "posix":
                Path(lock.lock_file).unlink(missing_ok=True)
            lock.release()

    def lines(self, earlier: Iterable[Change] = ()) -> Iterator[ReviewLine]:
        """The file's lines, with these changes and then the journal's made."""
        changes: dict[str, tuple[ReviewLine, set[tuple[str, str]]]] = {}
        for line, replaces in (*earlier, *self._changes()):
            changes[line.key] = line, {replaces, *(changes[line.key][1] if line.key in changes else ())}
        missing = dict.fromkeys(changes)
        for line in self._saved_lines():
            if changes and (key := line.key) in changes:
                missing.pop(key, None)
                new, replaced = changes[key]
                if not line.is_decided or line.verdict in replaced:
                    line = line._replace(decision=new.decision, correction=new.correction)
            yield line
        yield from (changes[key][0] for key in missing)

    def append(self, changes: Sequence[Change]) -> None:
        """When this returns, the changes are on disk. They are one line, so a kill leaves all of them or none."""
        is_new = not self.journal.exists()
        with self.journal.open("ab") as file:
            # The line break in front ends what an earlier kill may have cut short.
            file.write(b"\n" + json.dumps(changes).encode())
            file.flush()
            os.fsync(file.fileno())
        if is_new:
            sync(self.journal.parent)

    def journal_size(self) -> int:
        return self.journal.stat().st_size if self.journal.exists() else 0

    def drop_journal(self, size: int) -> None:
        """Forget the journal's first `size` bytes, once the file has their decisions."""
        if size == self.journal_size():
            self.journal.unlink(missing_ok=True)
        elif size:
            draft = self.journal.with_name(f".{self.journal.name}.draft")
            draft.write_bytes(self.journal.read_bytes()[size:])
            sync(draft)
            draft.replace(self.journal)

    @contextmanager
    def table(self) -> Iterator[Table | None]:
        """None if there is nothing in the file yet."""
        if not self.path.is_file() or self.path.stat().st_size <= _EMPTY_BYTES:
            yield None
            return
        hints = Hints(_match_header, self._encoding())
        try:
            with open_table(self.path, hints) as table:
                if not is_review_header(table.columns):
                    raise DataError(
                        "This is not a review file, which has the columns id, attribute, value and decision. Give "
                        "--review a review file, or the name of a new one."
                    )
                if "id" not in map(plain, table.columns):
                    raise DataError("This review file has no column 'id'. Move it away, or give --review a new name.")
                yield table
        except DataError as error:
            raise ReviewError(str(error)) from error

    def _encoding(self) -> str | None:
        """We write UTF-8 whatever the products' encoding is, so that one counts only where UTF-8 fails."""
        try:
            with self.path.open(encoding="utf-8") as file:
                while self.encoding and file.read(1 << 20):
                    pass
        except UnicodeError:
            return self.encoding
        return None

    def _saved_lines(self) -> Iterator[ReviewLine]:
        with self.table() as table:
            if table is None:
                return
            names = {column: plain(column) for column in table.columns if plain(column) in REVIEW_COLUMNS}
            is_csv = isinstance(table, Delimited)
            for row in table.rows():
                cells = {
                    names.get(name, name): _undefused(it) if is_csv and it[:1] == "'" else it
                    for name, it in row.cells.items()
                }
                try:
                    if row.problem:
                        raise DataError(row.problem)
                    yield ReviewLine.from_cells(cells)
                except DataError as error:
                    raise DataError(f"row {row.number}: {error}.") from None

    def _changes(self) -> Iterator[Change]:
        try:
            content = self.journal.read_bytes()
        except FileNotFoundError:
            return
        for entry in content.splitlines():
            try:
                changes = [Change(ReviewLine(*line), tuple(replaces)) for line, replaces in json.loads(entry)]
            except (ValueError, TypeError):
                continue  # A write that was cut short, and so never confirmed.
            yield from changes


def is_review_file(path: Path) -> bool:
    """Whether it is one, or is about to be: a crash may leave only the journal."""
    if ReviewFile(path).journal.exists():
        return True
    # Latin-1 reads the header of a file that is in an unknown encoding.
    for encoding in (None, "latin-1") if path.is_file() else ():
        with suppress(DataError), open_table(path, Hints(_match_header, encoding)) as table:
            return is_review_header(table.columns)
    return False


def _match_header(cells: Sequence[str]) -> HeaderMatch:
    return HeaderMatch.SURE if is_review_header(cells) else HeaderMatch.NONE


def file_signature(path: Path) -> tuple[int, int] | None:
    """It changes when the file does."""
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def sync(path: Path) -> None:
    """Wait until a file, or a folder's list of names, is on the disk. Windows cannot do so for a folder."""
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDONLY if os.name == "posix" else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _undefused(cell: str) -> str:
    return cell[1:] if defuse(cell[1:]) == cell else cell

"""Rewriting the review file: a run's lines, joined with all that the file must not forget."""

from collections.abc import Iterable, Iterator
from copy import copy

from runtime.catalogue.formats import format_for
from runtime.catalogue.formats.delimited import Delimited
from runtime.catalogue.formats.table import Table
from runtime.catalogue.results import ResultStore
from runtime.catalogue.review_file import Change, ReviewFile, file_signature, sync
from runtime.catalogue.review_line import REVIEW_COLUMNS, TO_BE_WRITTEN, WRITTEN_EARLIER, ReviewLine
from runtime.catalogue.writing import as_text_in, whole_file


class _SavedMeanwhile(Exception):
    """A spreadsheet has saved the file since it was read."""


def write_review(
    review: ReviewFile, store: ResultStore, like: Table, earlier: Iterable[Change] = ()
) -> tuple[object, object]:
    """The caller holds the lock, and drops the journal afterwards. A new file follows the dialect of `like`.

    It gives the signatures of the file that it read and of the one that it wrote.
    """
    while True:
        signature = review.signature()
        notes: dict[str, str] = {}
        store.forget_earlier_lines()
        for line in review.lines(earlier):
            notes |= line.notes or {}
            if line.is_decided or line.was_written or line.notes:
                store.add_earlier_line(line)
        with review.table() as own:
            like = own or like
        if format_for(review.path) is Delimited:
            # Excel reads UTF-8 only after a byte order mark.
            like = copy(like)
            like.encoding = "utf-8-sig"
        try:
            with whole_file(review.path) as draft:
                lines = (as_text_in(draft, line.to_cells()) for line in _joined(store))
                format_for(review.path).write(draft, [*REVIEW_COLUMNS, *notes], lines, like)
                sync(draft)
                written = file_signature(draft)
                if review.signature() != signature:
                    raise _SavedMeanwhile
        except _SavedMeanwhile:
            continue
        sync(review.path.resolve().parent)
        return signature, written


def _joined(store: ResultStore) -> Iterator[ReviewLine]:
    for line, earlier in store.lines():
        decided = next((it for it in earlier if it.is_decided), None)
        written = next((it for it in earlier if it.was_written), None)
        if line is None:
            line = earlier[0]._replace(row=None, status=WRITTEN_EARLIER if written else earlier[0].status)
        elif written and not line.was_written:
            line = line._replace(status=WRITTEN_EARLIER + ("" if line.status == TO_BE_WRITTEN else f"; {line.status}"))
        if earlier or line.is_decided or line.notes:
            # The file has the last word on these, as it may have been edited during the run.
            decision, correction = decided.verdict if decided else ("", "")
            notes = {name: note for it in earlier for name, note in (it.notes or {}).items()}
            line = line._replace(decision=decision, correction=correction, notes=notes)
        yield line

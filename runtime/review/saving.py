"""A session's files: the review file, which is kept up to date, and the file to import."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from runtime.catalogue.decisions import ProductDecisions
from runtime.catalogue.filling import Filling
from runtime.catalogue.formats import writes_json_lines
from runtime.catalogue.formats.table import Row
from runtime.catalogue.results import ResultStore
from runtime.catalogue.review_file import Change, file_signature
from runtime.catalogue.review_line import TO_BE_WRITTEN, ProductKey
from runtime.catalogue.review_status import review_lines
from runtime.catalogue.review_writing import write_review
from runtime.catalogue.writing import Writer, whole_file
from runtime.errors import AveError, InputError
from runtime.pipeline.jobs import Job, Result
from runtime.review.cells import Proposal
from runtime.review.loading import Source, load
from runtime.review.session import Session

_WATCH_SECONDS = 1.0
_REST = 20
"""After a save, the next waits for this many times as long. The journal has the decisions meanwhile."""


def open_review(
    source: Source, notify: Callable[[str], None], progress: Callable[[Iterator[Row]], Iterable[Row]] = iter
) -> tuple[Session, "Files"]:
    """The caller holds the review file's lock."""
    assert source.policy.review
    signatures = file_signature(source.table.path), source.policy.review.signature()
    session = Session(source.engine, source.policy.review, load(source, notify, progress))
    return session, Files(source, session, signatures)


class Written(NamedTuple):
    cells: int
    reviewed: int
    """Of those cells."""
    notes: list[str]


class Files:
    def __init__(self, source: Source, session: Session, signatures: tuple[object, object]) -> None:
        """`signatures` are those of the products' file and of the review file, from before they were read."""
        self.problem: str | None = None
        """Why the review file is not up to date."""
        self._source, self._session, self._review = source, session, session.review
        self._input_signature, self._signature = signatures
        self._lock = threading.RLock()
        session.is_unsaved.set()

    @contextmanager
    def kept_up(self) -> Iterator[None]:
        """Learn and save in the background, and save once more at the end."""
        stop = threading.Event()
        threads = [threading.Thread(target=loop, args=[stop], daemon=True) for loop in (self._learn, self._watch)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            stop.set()
            threads[1].join()
            self.save()

    def save(self) -> None:
        session = self._session
        with self._lock:
            self._notice_edits()
            if not session.is_unsaved.is_set():
                return
            with self._saving() as store:
                for product in range(len(session.cells.products)):
                    with session.lock:
                        request, result = session.request(product), session.cells.result(product)
                    result = session.checked(request, result) if request.decided else result
                    store.add_lines(review_lines(request, result, TO_BE_WRITTEN))
                self._write_review(store)

    def write(self) -> Written:
        """Write the file to import, with the proposals as the page shows them now. Other tabs go on meanwhile."""
        session, source = self._session, self._source
        session.work()
        with self._lock:
            if self._notice_edits():
                self.save()
            if file_signature(source.table.path) != self._input_signature:
                raise InputError(
                    f"{source.table.path.name} has changed since the review began. Your decisions are saved. Stop "
                    "ave-review, and start it again."
                )
            with self._saving() as store, whole_file(source.out) as draft:
                with session.lock:
                    decisions, proposals = dict(session.decisions), session.cells.proposals()
                layout, requests = replace(source, policy=replace(source.policy, decisions=decisions)).requests()
                filling = Filling(requests, partial(self._replay, proposals), lambda _: None)
                writer = Writer(filling, layout, store, source.engine.assets.profile.separators, reviews=True)
                if writes_json_lines(source.table.path, source.out):
                    with draft.open("wb") as sink:
                        writer.write_predictions(source.table.rows(), sink)
                else:
                    writer.write_table(source.table.rows(), draft, changed_only=source.changed_only)
                self._write_review(store)
        counts = filling.counts
        notes = [*layout.import_notes(), *counts.warnings()]
        return Written(counts.written.total(), counts.reviewed, notes)

    @contextmanager
    def _saving(self) -> Iterator[ResultStore]:
        """The review file is unsaved again after a failure, or after a decision that is made inside the block."""
        self._session.is_unsaved.clear()
        try:
            with ResultStore() as store:
                yield store
        except BaseException:
            self._session.is_unsaved.set()
            raise

    def _replay(self, proposals: Sequence[Proposal | None], jobs: Iterator[Job]) -> Iterator[Result]:
        for product, _ in enumerate(jobs):
            with self._session.lock:
                result = self._session.cells.result(product, proposals)
            yield result

    def _write_review(self, store: ResultStore) -> None:
        with self._session.lock:
            size, made = self._review.journal_size(), self._made()
        read, written = write_review(self._review, store, self._source.table, made)
        # If a spreadsheet saved it in between, the next look at it must find it changed.
        self._signature = written if read == self._signature else None
        with self._session.lock:
            self._review.drop_journal(size)

    def _made(self) -> list[Change]:
        return [Change(line, ("", "")) for line in self._session.made.values()]

    def _notice_edits(self) -> bool:
        def read(products: Collection[ProductKey]) -> dict[ProductKey, ProductDecisions]:
            lines = (line for line in self._review.lines(self._made()) if line.is_decided)
            return self._session.decision_reader.decide(lines, products)

        if (signature := self._review.signature()) == self._signature:
            return False
        self._session.adopt(read)
        self._signature = signature
        if self._session.made or signature is None:
            self._session.is_unsaved.set()
        return True

    def _learn(self, stop: threading.Event) -> None:
        while not stop.is_set():
            if self._session.has_work.wait(_WATCH_SECONDS):
                self._session.work()

    def _watch(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self._session.is_unsaved.wait(_WATCH_SECONDS)
            started = time.thread_time()
            try:
                self.save()
                self.problem = None
            except (AveError, OSError) as error:
                self.problem = str(error)
                stop.wait(_WATCH_SECONDS)
            stop.wait(_REST * (time.thread_time() - started))

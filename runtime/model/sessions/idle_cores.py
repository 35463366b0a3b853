"""Spreading one run over several cores, for a caller who waits for it while nothing else runs."""

import ctypes
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from runtime.errors import ModelError

# One text's matrices are too small for more threads.
_MAX_THREADS = 8
_allowed: ContextVar[Callable[[], int]] = ContextVar("allowed_cores", default=lambda: 1)


@contextmanager
def using_idle_cores(cores: Callable[[], int]) -> Iterator[None]:
    """Let this thread's runs take up to `cores()` cores."""
    token = _allowed.set(cores)
    try:
        yield
    finally:
        _allowed.reset(token)


def free_cores(loadavg: Path = Path("/proc/loadavg")) -> int:
    """The machine's cores that no other thread wants at this moment. Where the system does not tell, all of them."""
    others = 0
    with suppress(OSError, ValueError, IndexError):
        others = max(int(loadavg.read_text().split()[3].partition("/")[0]) - 1, 0)
    return (os.cpu_count() or 1) - others


class ThreadedCopy:
    """A second session of a graph, with a pool of threads. It copies the weights, so it opens only when needed."""

    def __init__(self, open_with_threads: Callable[[int], Any]) -> None:
        self._open = open_with_threads
        self._process = os.getpid()
        self._runs: list[None] = []
        self._session: Any = None
        self._threads = 0

    @contextmanager
    def if_idle(self) -> Iterator[Any]:
        """Surrounds each run of the graph. Gives the copy if that run may use it, and else None."""
        self._runs.append(None)
        try:
            # The pool's threads stay behind in a fork. A forked worker has siblings on the other cores anyway.
            is_alone = len(self._runs) == 1 and os.getpid() == self._process
            yield self._with_at_most(min(_allowed.get()(), _MAX_THREADS)) if is_alone else None
        finally:
            self._runs.pop()

    def _with_at_most(self, threads: int) -> Any:
        # The threads wait for each other after every operator, so one that has to share its core slows them all.
        if threads == 1 or min(threads, free_cores()) < (self._threads or threads):
            return None
        if not self._threads:
            self._threads = threads
            # The model's folder may be gone or replaced by now. The first session still answers.
            with suppress(ModelError):
                self._session = self._open(threads)
                weakref.finalize(self, _keep_if_inherited, self._session, self._process)
        return self._session


def _keep_if_inherited(session: Any, process: int) -> None:
    """Freeing a session joins its threads. A forked child has none of them, and would crash or wait for ever."""
    if os.getpid() != process:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))

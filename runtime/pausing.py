"""The points at which long work can be paused or dropped."""

from collections.abc import Callable
from contextvars import ContextVar

on_pause: ContextVar[Callable[[], None]] = ContextVar("on_pause", default=lambda: None)
"""The service sets it, to run lighter work or to raise."""


def pause() -> None:
    """Call it before each run of a graph, and every millisecond or so in a long text.

    Compiled code keeps Python's lock until it enters a Python function, so this also lets other threads in.
    """
    on_pause.get()()

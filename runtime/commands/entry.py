"""Where the installed commands begin. It imports nothing slow, so that Ctrl-C is quiet from the first moment."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module

INTERRUPTED, TERMINATED = 130, 143


def _interrupt_again(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python ignores what a finaliser raises, and so a Ctrl-C or a SIGTERM that arrives while one runs."""
    error = unraisable.exc_value
    is_terminated = isinstance(error, SystemExit) and error.code == TERMINATED
    if is_terminated or isinstance(error, KeyboardInterrupt):
        threading.Timer(0.01, os.kill, (os.getpid(), signal.SIGTERM if is_terminated else signal.SIGINT)).start()
    else:
        sys.__unraisablehook__(unraisable)


def _command(module: str) -> Callable[[], None]:
    def start() -> None:
        sys.unraisablehook = _interrupt_again
        try:
            status = import_module(module).main()
        except KeyboardInterrupt:
            status = INTERRUPTED
        except SystemExit as stop:
            status = stop.code
        if status not in (INTERRUPTED, TERMINATED):
            sys.exit(status)
        # Drafts are removed by now. A usual exit would wait for the threads that are still in a long text.
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(OSError, KeyboardInterrupt):
                stream.flush()
        os._exit(status)

    return start


train = _command("train.command")
export = _command("export.command")
demo = _command("export.demo.command")
extract = _command("runtime.commands.extract")
evaluate = _command("runtime.commands.evaluate")
review = _command("runtime.commands.review")
serve = _command("runtime.commands.serve")

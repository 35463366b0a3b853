"""`ave-export` as a Python call."""

from collections.abc import Callable
from os import PathLike, fspath
from pathlib import Path

from export.command import export_source
from export.rules import OWN_RULES
from runtime.catalogue.sources import Data
from runtime.catalogue.values import as_values


def export(
    checkpoint: str | PathLike[str],
    out: str | PathLike[str],
    *,
    values: Data = None,
    encoding: str | None = None,
    log: Callable[[str], None] = lambda _: None,
) -> Path:
    """Turn a checkpoint, or a Hugging Face model for questions, into a model folder, and give its path.

    `values` is a file, a DataFrame or a dict of more known values. `log=print` shows what `ave-export` would print.
    """
    export_source(fspath(checkpoint), Path(out), as_values(values, encoding), OWN_RULES, log)
    return Path(out)

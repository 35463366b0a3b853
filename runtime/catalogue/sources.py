"""The tables that labelled data may come as: files, folders of them, and DataFrames."""

from contextlib import AbstractContextManager, nullcontext
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

from runtime.catalogue.folders import list_folder
from runtime.catalogue.formats import open_table
from runtime.catalogue.formats.table import Hints, Table
from runtime.errors import InputError

Data: TypeAlias = Any
"""A path, a pandas, polars or Arrow table, or a list of these. None of those libraries need be installed."""


def list_sources(data: Data) -> tuple[list[Any], list[str]]:
    """Each file or frame once, and notes on what was passed over."""
    sources: dict[object, Any] = {}
    notes = []
    for source in data if isinstance(data, list | tuple) else [data]:
        if not is_path(source):
            sources[id(source)] = source
        elif (folder := Path(source)).is_dir():
            tables, others = list_folder(folder)
            sources |= {(folder / name).resolve(): folder / name for name in tables}
            if others:
                notes.append(
                    f"Left out {len(others):,} that are not tables by their names, such as {folder / others[0]}."
                )
        else:
            sources.setdefault(folder.resolve(), source)
    if not sources:
        raise InputError("There is no data. Give a file, a folder or a DataFrame.")
    return list(sources.values()), notes


def is_path(source: object) -> bool:
    return isinstance(source, str | PathLike)


def open_source(source: Any, hints: Hints) -> AbstractContextManager[Table]:
    if is_path(source):
        return open_table(source, hints)
    # narwhals is slow to import, and files do not need it.
    from runtime.catalogue.formats.frames import Frame

    return nullcontext(Frame(source))

"""A folder of files as the input, with folders of the same names as the outputs."""

from itertools import permutations
from pathlib import Path

from runtime.catalogue.formats import unpacked_name
from runtime.errors import InputError

_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".pq", ".jsonl", ".ndjson", ".json", ".xml")
# Hidden files, Excel's locks, and what Spark and Delta keep beside the data.
_NOT_DATA = (".", "~$", "_")


def list_folder(folder: Path) -> tuple[list[Path], list[Path]]:
    """The tables in a folder and below it, and what else is there, relative to it."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_symlink() or not path.is_dir())
    visible = [path for path in paths if not any(part.startswith(_NOT_DATA) for part in path.parts)]
    tables = [path for path in visible if _is_table(path) and (folder / path).is_file()]
    if not tables:
        raise InputError(f"The folder {folder} has no file that ends in {', '.join(_SUFFIXES)}.")
    return tables, sorted(set(visible) - set(tables))


def _is_table(path: Path) -> bool:
    return unpacked_name(path).suffix.lower() in _SUFFIXES


def output_names(folder: Path, tables: list[Path]) -> list[Path]:
    """What each table's results are called. They are not compressed."""
    for path in tables:
        if path != unpacked_name(path) and unpacked_name(path) in tables:
            raise InputError(f"{folder / path} and {folder / unpacked_name(path)} would have one output. Remove one.")
    return list(map(unpacked_name, tables))


def review_name(output: Path) -> Path:
    """A feed's XML cannot hold a review."""
    return output.with_name(f"{output.name}.csv") if output.suffix.lower() == ".xml" else output


def check_folders(source: Path, *outputs: Path | None) -> None:
    places = [source, *filter(None, outputs)]
    for place in places[1:]:
        if place.is_file() or place.suffix.lower() in _SUFFIXES:
            raise InputError(f"{source} is a folder, so its results go to a folder too, and {place} names a file.")
    for inner, outer in permutations(places, 2):
        if inner.resolve().is_relative_to(outer.resolve()):
            raise InputError(f"{inner} is in {outer}, so one's files could replace or be taken for the other's.")

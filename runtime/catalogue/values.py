"""A file of known values and their aliases."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from runtime.catalogue.columns import named
from runtime.catalogue.formats import plain_file, read_table
from runtime.catalogue.formats.header import HeaderMatch
from runtime.catalogue.formats.json_lines import from_json
from runtime.catalogue.formats.table import Hints, Table, as_text, is_blank
from runtime.catalogue.formats.text_files import choose_encoding, is_unicode
from runtime.catalogue.layouts.long import ATTRIBUTE_COLUMNS, VALUE_COLUMNS, Long
from runtime.catalogue.nulls import is_null_marker
from runtime.catalogue.sources import Data, is_path, open_source
from runtime.errors import DataError
from runtime.series import listed

Values = dict[str, dict[str, list[str]]]
"""Attribute to value to aliases."""


def read_values(source: str | Path, encoding: str | None = None) -> Values:
    """Read one of: a JSON object of lists; a table of attribute, value and alias; a column for each attribute.

    `encoding` is for a file that is not Unicode, since a catalogue and its values need not come from one program.
    """
    with plain_file(source) as path:
        values = _read(path, None if encoding is None or is_unicode(path) else encoding)
    if not values:
        raise DataError(f"{source} has no values.")
    return {attribute: dict(own) for attribute, own in values.items()}


def as_values(given: Data, encoding: str | None = None) -> Values:
    """What a Python caller gave: nothing, a file, a DataFrame, or a mapping like a JSON file's."""
    if given is None or is_path(given):
        return {} if given is None else read_values(given, encoding)
    values: Values = defaultdict(lambda: defaultdict(list))
    if isinstance(given, Mapping):
        _add_object(values, given)
    else:
        with open_source(given, Hints(lambda _: HeaderMatch.NONE)) as table:
            _add_table(values, table)
    return {attribute: dict(own) for attribute, own in values.items()}


def _read(path: Path, encoding: str | None) -> Values:
    values: Values = defaultdict(lambda: defaultdict(list))
    if path.suffix.lower() == ".json":
        text = path.read_text(choose_encoding(path, encoding))
        try:
            _add_object(values, from_json(text))
        except (ValueError, RecursionError) as error:
            raise DataError(str(error)) from error
    else:
        hints = Hints(lambda cells: HeaderMatch.SURE if Long.fits(cells) else HeaderMatch.NONE, encoding)
        _add_table(values, read_table(path, hints))
    return values


def _add_table(values: Values, table: Table) -> None:
    attribute, value, alias = (
        named(table.columns, names) for names in (ATTRIBUTE_COLUMNS, VALUE_COLUMNS, {"alias", "aliases"})
    )
    for row in table.rows():
        if row.problem:
            raise DataError(f"row {row.number}: {row.problem}")
        if not (attribute and value):
            nested = row.cells.get("attributes")
            _add_object(values, nested if isinstance(nested, dict) else row.cells)
        elif spellings := _strings(row.cells.get(value[0])):
            name = as_text(row.cells.get(attribute[0])).strip()
            if not name:
                raise DataError(f"row {row.number}: it has a value and no attribute")
            aliases = [part for column in alias for cell in _strings(row.cells.get(column)) for part in cell.split("|")]
            for spelling in spellings:
                values[name][spelling] += aliases


def _add_object(values: Values, listing: Any) -> None:
    if not isinstance(listing, Mapping):
        raise DataError('expected an object such as {"Brand": ["Allbirds"], "Color": {"Black": ["blk"]}}')
    for attribute, given in listing.items():
        with_aliases = given if isinstance(given, Mapping) else dict.fromkeys(_strings(given))
        for value, aliases in with_aliases.items():
            values[attribute][value] += _strings(aliases)


def _strings(cell: Any) -> Sequence[str]:
    items = list(listed(cell, "A list of values", None)) if _is_collection(cell) else [cell]
    if isinstance(cell, Mapping) or any(map(_is_collection, items)):
        raise DataError(f"expected a string or a list of strings, not {cell!r:.60}")
    return [as_text(item).strip() for item in items if not is_blank(item) and not is_null_marker(item)]


def _is_collection(cell: Any) -> bool:
    return isinstance(cell, Iterable) and not isinstance(cell, str | bytes)

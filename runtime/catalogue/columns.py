"""Finding a table's text and category columns by their usual names."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from runtime.catalogue.formats.table import Hints
from runtime.errors import DataError

_TITLES = frozenset(
    [
        "title",
        "name",
        "product",
        "product title",
        "product name",
        "item title",
        "item name",
        "input",
        "input title",
    ]
)
_DESCRIPTIONS = frozenset(
    [
        *("description", "short description", "long description", "product description", "item description"),
        *("body", "body html", "description html", "input description"),
    ]
)
_CATEGORIES = frozenset(["categories", "product category", "category name"])
_MOST_LISTED = 40


def plain(name: str) -> str:
    """A column's name without case or punctuation: "Body (HTML)" and "body_html" are one."""
    return " ".join(re.findall(r"[^\W_]+", name.casefold())) or name


@dataclass(frozen=True)
class ColumnChoice:
    """What the user said about the columns, and what a model knows about them."""

    text: Sequence[str] = ()
    category: str | None = None
    """None looks for a usual name, and "" takes no category."""
    attributes: Collection[str] = ()
    """These are attributes, even if one is called "Name" or "Description"."""
    encoding: str | None = None
    sheet: str | None = None

    @property
    def hints(self) -> Hints:
        return Hints(self._is_header, self.encoding, self.sheet)

    def _is_header(self, cells: Sequence[str]) -> bool:
        """Whether a row holds the name of a text column."""
        wanted = {plain(name) for name in self.text} or {"text", "context", *_TITLES, *_DESCRIPTIONS}
        return not wanted.isdisjoint(map(plain, cells))

    def text_columns(self, columns: Sequence[str]) -> list[str]:
        if self.text:
            return [require(columns, name, "--text-column") for name in self.text]
        if text := named(columns, {"text"}):
            return text[:1]
        titles, descriptions = (self._free(columns, names) for names in (_TITLES, _DESCRIPTIONS))
        titles = titles or named(columns, _TITLES - {"product", "name"})
        if len(titles) > 1:
            raise DataError(f"The title could be {' or '.join(map(repr, titles))}. {_advice(columns, '--text-column')}")
        if not titles and not descriptions:
            raise DataError(
                f"No column is called text, title, name or description. {_advice(columns, '--text-column')}"
            )
        return titles + descriptions

    def category_column(self, columns: Sequence[str], usual: Collection[str] = ("category",)) -> str | None:
        if self.category is not None:
            return require(columns, self.category, "--category-column") if self.category else None
        found = self._free(columns, usual) or self._free(columns, _CATEGORIES)
        if len(found) > 1:
            choices = " or ".join(map(repr, found))
            raise DataError(f"The category could be {choices}. {_advice(columns, '--category-column')}")
        return found[0] if found else None

    def _free(self, columns: Sequence[str], names: Collection[str]) -> list[str]:
        return named(columns, set(names) - {plain(attribute) for attribute in self.attributes})


def named(columns: Sequence[str], names: Collection[str]) -> list[str]:
    """The columns whose plain name is one of `names`."""
    return [column for column in columns if plain(column) in names]


def require(columns: Sequence[str], name: str, option: str) -> str:
    found = [name] if name in columns else named(columns, {plain(name)})
    if not found:
        raise DataError(f"There is no column {name!r}. {_advice(columns, option)}")
    return found[0]


def _advice(columns: Sequence[str], option: str) -> str:
    listed = ", ".join(f"{column!r:.40}" for column in columns[:_MOST_LISTED])
    more = ", …" if len(columns) > _MOST_LISTED else ""
    return f"Choose with {option} NAME. The columns are: {listed}{more}."

"""Finding a table's text and category columns by their usual names."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from runtime.catalogue.formats.header import HeaderMatch
from runtime.catalogue.formats.table import Hints
from runtime.catalogue.names import plain, words_of
from runtime.errors import DataError, InputError
from runtime.model.profile import TrainedColumns
from runtime.pipeline.jobs import check_iterable
from runtime.schema import checked_name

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
# These count where no column has one of the names above.
_OTHER_TITLE = re.compile(r"(product|item|article|listing|post|display) ?((display|full|long) ?)?(name|title)")
_DESCRIPTIONS = frozenset(
    [
        *("description", "short description", "long description", "product description", "item description"),
        *("body", "body html", "description html", "input description"),
    ]
)
_CATEGORIES = frozenset(["categories", "product category", "category name"])
_TEXTS = _TITLES | _DESCRIPTIONS | {"text", "context"}
_COMMON_WORDS = frozenset(["product", "name", "text", "body", "input", "context", "description"])
_OTHER_USUAL_NAMES = _CATEGORIES | {"category", "id", "sku", "price", "brand", "attribute", "value", "question"}
_MAX_LISTED = 40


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
    mapped: Mapping[str, str] = field(default_factory=dict)
    """The attribute that each of these columns holds."""
    trained: TrainedColumns = field(default_factory=TrainedColumns)

    def for_columns(self, columns: Sequence[str]) -> Self:
        """The choice for one file. Where the user said nothing, it takes the model's columns if the file has them."""
        text, category = self.text, self.category
        if not text and self._needs_trained_text(columns):
            text = self.trained.text
        if (
            category is None
            and (own := self.trained.category) is not None
            and (not own or named(columns, {plain(own)}))
        ):
            category = own
        return replace(self, text=text, category=category)

    def _needs_trained_text(self, columns: Sequence[str]) -> bool:
        """Columns that the usual names find need no choosing, and then a description that is new is read too."""
        wanted = set(map(plain, self.trained.text))
        if not wanted or not wanted <= set(map(plain, columns)):
            return False
        try:
            return self.trained.text_was_chosen or not wanted <= set(map(plain, self.text_columns(columns)))
        except DataError:
            return True

    @property
    def hints(self) -> Hints:
        return Hints(self._match_header, self.encoding, self.sheet)

    def _match_header(self, cells: Sequence[str]) -> HeaderMatch:
        """A header has the name of a text column, and any other usual name makes it sure."""
        names = set(map(plain, cells))
        trained = set(map(plain, self.trained.text))
        if not self.text and trained <= names and not trained <= _TEXTS:
            return HeaderMatch.SURE
        usual = {*map(plain, named(cells, _TEXTS)), *filter(_OTHER_TITLE.fullmatch, names)}
        texts = names & set(map(plain, self.text)) if self.text else usual
        if not texts:
            return HeaderMatch.NONE
        if self.text or len(names & {*usual, *_OTHER_USUAL_NAMES, *map(plain, [*self.attributes, *self.mapped])}) > 1:
            return HeaderMatch.SURE
        return HeaderMatch.COMMON_WORD if texts <= _COMMON_WORDS else HeaderMatch.ONE_NAME

    def text_columns(self, columns: Sequence[str]) -> list[str]:
        if self.text:
            return [require(columns, name, "--text-column NAME") for name in self.text]
        titles, descriptions = (self._free(columns, names) for names in (_TITLES, _DESCRIPTIONS))
        titles = titles or named(columns, _TITLES - {"product", "name"})
        titles = titles or self._free(columns, set(filter(_OTHER_TITLE.fullmatch, map(plain, columns))))
        if len(titles) > 1:
            raise DataError(
                f"The title could be {' or '.join(map(repr, titles))}. {_advice(columns, '--text-column NAME')}"
            )
        if not (found := titles + self._free(columns, {"text"}) + descriptions or named(columns, {"text"})):
            raise DataError(
                f"No column is called text, title, name or description. {_advice(columns, '--text-column NAME')}"
            )
        return found

    def category_column(self, columns: Sequence[str], usual: Collection[str] = ("category",)) -> str | None:
        if self.category is not None:
            return require(columns, self.category, "--category-column NAME") if self.category else None
        found = self._free(columns, usual) or self._free(columns, _CATEGORIES)
        if len(found) > 1:
            choices = " or ".join(map(repr, found))
            raise DataError(f"The category could be {choices}. {_advice(columns, '--category-column NAME')}")
        return found[0] if found else None

    def _free(self, columns: Sequence[str], names: Collection[str]) -> list[str]:
        return named(columns, set(names) - {plain(attribute) for attribute in [*self.attributes, *self.mapped]})


def choose_columns(
    text_columns: Sequence[str] = (),
    category_column: str | None = None,
    attribute_columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> ColumnChoice:
    """The choice that a Python caller's arguments make. `attribute_columns` has each attribute's column."""
    if not isinstance(attribute_columns, Mapping | None):
        raise InputError(f"attribute_columns must map attributes to their columns, not {attribute_columns!r:.60}.")
    mapped = {checked_name(column): checked_name(name) for name, column in (attribute_columns or {}).items()}
    category = category_column if category_column in (None, "") else checked_name(category_column or "")
    return ColumnChoice(checked_names(text_columns, "text_columns") or (), category, (), encoding, sheet, mapped)


def checked_names(names: Iterable[str] | None, argument: str) -> list[str] | None:
    if names is None:
        return None
    check_iterable(names, argument)
    return list(map(checked_name, names))


def named(columns: Sequence[str], names: Collection[str]) -> list[str]:
    """The columns whose plain name is one of `names`. "productName" is "product name"."""
    return [column for column in columns if plain(column) in names or words_of(column) in names]


def require(columns: Sequence[str], name: str, option: str) -> str:
    found = [name] if name in columns else named(columns, {plain(name)})
    if not found:
        raise DataError(f"There is no column {name!r}. {_advice(columns, option)}")
    return found[0]


def _advice(columns: Sequence[str], option: str) -> str:
    listed = ", ".join(f"{column!r:.40}" for column in columns[:_MAX_LISTED])
    more = ", …" if len(columns) > _MAX_LISTED else ""
    return f"Choose with {option}. The columns are: {listed}{more}."

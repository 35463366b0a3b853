"""The names of attributes and categories, in any letter case."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Self

from runtime.errors import InputError
from runtime.strings import plain_string

MAX_NAME_CHARACTERS = 10_000


def fold_name(name: str) -> str:
    return " ".join(name.split()).casefold()


class Schema:
    """Attributes and the attributes of each category. Of several spellings of a name, the first counts."""

    def __init__(self, attributes: Iterable[str], categories: Mapping[str, Iterable[str]]) -> None:
        self._names: dict[str, str] = {}
        for name in map(checked_name, attributes):
            self._names.setdefault(fold_name(name), name)
        self.attributes = tuple(self._names.values())
        self._exact = frozenset(self.attributes)
        self.categories = {category: tuple(names) for category, names in categories.items()}
        self._category_names = {fold_name(category): category for category in self.categories}

    def __contains__(self, name: str) -> bool:
        return name in self._exact or fold_name(name) in self._names

    def canonical(self, name: str) -> str:
        """The known spelling of an attribute's name, or the name itself."""
        if type(name) is str and name in self._exact:
            return name
        name = checked_name(name)
        return self._names.get(fold_name(name), name)

    def canonical_category(self, category: str) -> str | None:
        """The known spelling of a category's name, or None."""
        if type(category) is str and category in self.categories:
            return category
        return self._category_names.get(fold_name(checked_name(category)))

    def attributes_of(self, category: str | None) -> tuple[str, ...]:
        """A category's attributes, or all of them for None."""
        if category is None:
            return self.attributes
        if known := self.canonical_category(category):
            return self.categories[known]
        nearest = difflib.get_close_matches(fold_name(category)[:200], self._category_names, n=3, cutoff=0)
        names = ", ".join(repr(self._category_names[name]) for name in nearest)
        hint = f"The nearest known: {names}." if names else "The model was trained without categories."
        raise InputError(f"Unknown category {category!r:.100}. {hint}")

    def with_attributes(self, names: Iterable[str]) -> Self:
        """A schema that also has these attributes. A new one belongs to every category."""
        wider = type(self)([*self.attributes, *names], {}).attributes
        new = wider[len(self.attributes) :]
        return type(self)(wider, {category: (*known, *new) for category, known in self.categories.items()})


def checked_name(name: str) -> str:
    if not isinstance(name, str) or not name.strip() or len(name) > MAX_NAME_CHARACTERS:
        raise InputError(
            f"A name or question must be a string of 1 to {MAX_NAME_CHARACTERS:,} characters, not {name!r:.60}."
        )
    return plain_string(name)

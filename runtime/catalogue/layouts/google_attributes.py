"""The attributes of Google's product data specification that describe a product, and what each may hold.

Merchant Center feeds have them, and so do the Google Shopping columns of a Shopify export.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runtime.pipeline.jobs import Allowed
from runtime.text.document import value_key

_OTHER_SEPARATORS = re.compile(r"\s*(?:[/;|]|(?<!\d),|,(?!\d))\s*")
_NO_VALUE = "n/a|none|multi|other"


@dataclass(frozen=True)
class GoogleAttribute:
    name: str
    max_length: int = 100
    max_values: int = 1
    """Several go in one cell, with slashes between them."""
    max_value_length: int | None = None
    refused: str = _NO_VALUE
    """A pattern for the values that Google disapproves."""
    allowed: Allowed | None = None

    def refusal(self, value: str) -> str | None:
        parts, limit = self._parts([value]), self.max_value_length or self.max_length
        if not parts or any(re.fullmatch(self.refused, it, re.IGNORECASE) for it in [value, *parts]):
            return f"not a {self.name} that Google takes"
        if any(len(part) > limit for part in parts):
            return f"longer than the {limit} characters that Google takes"
        return None

    def cell(self, values: Sequence[str]) -> str:
        """As many of the values as fit, the first of them always."""
        parts = self._parts(values)[: self.max_values] or [values[0]]
        while len(parts) > 1 and len("/".join(parts)) > self.max_length:
            parts.pop()
        return "/".join(parts)

    def cut(self, values: Sequence[str]) -> str | None:
        return None if (cell := self.cell(values)) == "/".join(self._parts(values)) else cell

    def values(self, cell: str) -> list[str]:
        """The size "S/M" is one value, and the color "Red/White" is two."""
        return [cell] if self.name == "size" else self._parts([cell])

    def _parts(self, values: Sequence[str]) -> list[str]:
        parts = (part for it in values for part in (_OTHER_SEPARATORS.split(it) if self.max_values > 1 else [it]))
        return list(dict.fromkeys(filter(None, (" ".join(part.split()) for part in parts))))


def _closed(name: str, synonyms: Mapping[str, str]) -> GoogleAttribute:
    values = {value_key(word): value for value, words in synonyms.items() for word in [value, *words.split()]}
    return GoogleAttribute(name, allowed=Allowed(values, f"not one of Google's values for {name}"))


GOOGLE_ATTRIBUTES = {
    attribute.name: attribute
    for attribute in [
        GoogleAttribute("brand", 70),
        GoogleAttribute("mpn", 70),
        GoogleAttribute("color", 100, 3, 40, rf"{_NO_VALUE}|multi.?colou?r(ed)?|various|variety|#.*|[\d\W]+|[a-z]"),
        GoogleAttribute("material", 200, 3),
        GoogleAttribute("pattern", 100),
        GoogleAttribute("size", 100, 100, refused=f"{_NO_VALUE}|multisize"),
        _closed(
            "gender",
            {
                "male": "man men mens men's men’s boy boys boy's boys'",
                "female": "woman women womens women's women’s ladies ladies' girl girls girl's girls'",
                "unisex": "",
            },
        ),
        _closed(
            "age_group",
            {
                "newborn": "newborns",
                "infant": "infants",
                "toddler": "toddlers",
                "kids": "kid kids' child children children's children’s",
                "adult": "adults teen teens",
            },
        ),
        _closed("condition", dict.fromkeys(["new", "refurbished", "used"], "")),
        _closed("size_type", dict.fromkeys(["regular", "petite", "plus", "tall", "big", "maternity"], "")),
        _closed("size_system", dict.fromkeys(["AU", "BR", "CN", "DE", "EU", "FR", "IT", "JP", "MEX", "UK", "US"], "")),
    ]
}

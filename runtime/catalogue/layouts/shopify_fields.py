"""The columns of a Shopify export that describe a product, and what the importer takes in each."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count

from runtime.catalogue.layouts.base import label_of, read_label
from runtime.catalogue.layouts.google_attributes import GOOGLE_ATTRIBUTES, GoogleAttribute
from runtime.catalogue.names import as_code, name_key, plain
from runtime.pipeline.jobs import Allowed
from runtime.text.document import Text, value_key
from runtime.values.labels import Label

_METAFIELD = re.compile(r"(?:(.+?)\s*\()?product\.metafields\.([\w-]+)\.([\w-]+)\)?", re.IGNORECASE)
_GOOGLE_COLUMN = re.compile(r"Google Shopping\s*/\s*(.+)", re.IGNORECASE)
_GOOGLE_CATEGORY = "google_product_category"
_SHOPS_NAMESPACES = ("custom", "my_fields")
_APPS = re.compile(r"(shopify|app)--.*|reviews|spr|judgeme|loox|yotpo|stamped|okendo|seo|global|m[mc]-.*")
_NEVER_BY_KEY = {
    "ratings": re.compile(r"(.*_)?reviews?(_.*)?|((avg|average|star|product)_)?ratings?(_count|_value)?"),
    "references": re.compile(
        r"(.*_)?(related|complementary|upsells?|cross_?sells?|products|collections?|pages?|variants?|references?|"
        r"images?|files?|videos?|links?|urls?)(_.*)?"
    ),
    "JSON": re.compile(r"(.*_)?json(_.*)?"),
    "packaging": re.compile(r"(.*_)?pack(ed|age|aging)(_.*)?"),
}
_NEVER_BY_CELL = {
    "JSON": re.compile(r'\{\s*".*|\[\s*["{\d].*\]', re.DOTALL),
    "references": re.compile(r"(gid|https?|shopify)://.*|([a-z][\w-]+\.[a-z][\w.-]+(;\s*)?)+", re.DOTALL),
    "long text": re.compile(r".*(\n|</\w+>).*|.{256,}", re.DOTALL),
}
_INTEGER, _DECIMAL = re.compile(r"-?\d+"), re.compile(r"-?\d+(\.\d+)?")
# A value of another form would not be one of the metafield's type: true or false, a date, a color or a handle.
_OWN_FORM = re.compile(r"(?i:true|false)|\d{4}-\d\d-\d\d.*|#[0-9a-fA-F]{6}|[a-z0-9]+(-[a-z0-9]+)+")
_MAX_CHARACTERS = 255


@dataclass
class Field:
    column: str
    name: str
    path: str = ""
    """A metafield's "namespace.key"."""
    google: GoogleAttribute | None = None
    is_google_column: bool = False
    never: str | None = None
    """Why it is neither learned nor written."""
    allowed: Allowed | None = None
    other_names: Sequence[str] = ()
    categories: set[str] = field(default_factory=set)
    """The product categories in which some product has a value."""
    _values: Counter[str] = field(default_factory=Counter)
    _number: re.Pattern[str] | None = None
    _is_list: bool = False

    @property
    def is_category(self) -> bool:
        """Whether it is a category metafield, whose cell lists the handles of the shop's own objects."""
        return self.path.startswith("shopify.")

    @property
    def short_names(self) -> list[str]:
        """A standard metafield's key is in English, whatever the language of its name."""
        return [self.name, self.path.partition(".")[2]] if self.path else [self.name, *self.other_names]

    def see(self, cell: str, category: str) -> None:
        """Take note of a filled cell."""
        if self.path and not self.is_category:
            self.never = self.never or next((why for why, it in _NEVER_BY_CELL.items() if it.fullmatch(cell)), None)
        if not self.never:
            values = list(filter(None, map(str.strip, cell.split(";")))) if self.path else [cell]
            self._values.update(values)
            self._is_list |= len(values) > 1
            self.categories.update([category] if category else [])

    def settle(self, product_handles: Collection[str]) -> None:
        """Decide what it takes, once every cell has been seen."""
        values = [value for value, _ in self._values.most_common()]
        if self.google:
            self.allowed = self.google.allowed
        elif self.is_category:
            self.allowed = _only(values, "not a handle that the shop uses")
        elif self.is_google_column:
            self.allowed = _only(values, "not a value that the shop uses")
        elif self.path and not self.never:
            self._settle_type(values, product_handles)
        if self.never:
            self.allowed = Allowed({}, f"the metafield holds {self.never}")

    def _settle_type(self, values: Sequence[str], product_handles: Collection[str]) -> None:
        if not values:
            self.never = None if self.path.partition(".")[0] in _SHOPS_NAMESPACES else "an app's data"
        elif 2 * sum(value in product_handles for value in values) >= len(values):
            self.never = "references"
        elif all(map(_DECIMAL.fullmatch, values)):
            self._number = _INTEGER if all(map(_INTEGER.fullmatch, values)) else _DECIMAL
        elif any(map(_OWN_FORM.fullmatch, values)) and all(_OWN_FORM.fullmatch(it) or it.islower() for it in values):
            self.allowed = _only(values, "not a value that the shop uses")

    def label(self, cell: str, text: Text) -> Label:
        label = read_label(cell, text)
        if not label.has_value or (self.path and not self.google):
            return label
        return label_of(self.google.values(cell) if self.google else [cell])

    def refusal(self, value: str) -> str | None:
        if self.google:
            return self.google.refusal(value)
        if self._number and not self._number.fullmatch(value):
            return f"the metafield holds {'whole ' * (self._number is _INTEGER)}numbers"
        return f"longer than {_MAX_CHARACTERS} characters" if len(value) > _MAX_CHARACTERS else None

    def cut(self, values: Sequence[str]) -> str | None:
        if self.google:
            return self.google.cut(values)
        return values[0] if len(values) > 1 and self.cell(values, "; ") == self.cell(values[:1], "; ") else None

    def cell(self, values: Sequence[str], separator: str) -> str:
        if self.google:
            return self.google.cell(values)
        if self.is_category or self._is_list:
            separator = "; "
        elif not self.path or self._number or self.allowed:
            values = values[:1]
        return " ".join(separator.join(values).split())


def find_fields(columns: Sequence[str]) -> list[Field]:
    """Where several could hold an attribute, the first should: the shop's own come before Shopify's and Google's."""
    fields = list(filter(None, map(_field, columns)))
    if not any(name_key(name) == "brand" for it in fields for name in it.short_names):
        fields = [replace(it, other_names=["Brand"]) if it.name == "Vendor" and not it.path else it for it in fields]
    return sorted(fields, key=lambda it: (it.is_google_column, it.is_category))


def custom_field(attribute: str, taken: Collection[str]) -> Field:
    """A new text metafield, whose path is none of `taken`."""
    key = as_code(attribute).ljust(3, "_")
    paths = chain([f"custom.{key}"], (f"custom.{key}_{number}" for number in count(2)))
    path, name = next(it for it in paths if it not in taken), " ".join(re.sub("[()]", " ", attribute).split())
    return Field(f"{name} (product.metafields.{path})", name, path)


def _field(column: str) -> Field | None:
    if plain(column) in ("vendor", "type", "custom product type"):
        return Field(column, "Vendor" if plain(column) == "vendor" else "Type")
    if match := _GOOGLE_COLUMN.fullmatch(column):
        return _google_field(column, match[1], "")
    if not (match := _METAFIELD.fullmatch(unicodedata.normalize("NFKC", column))):
        return None
    name, namespace, key = match[1] or match[3], match[2].lower(), match[3].lower()
    path = f"{namespace}.{key}"
    if namespace == "mm-google-shopping" and (found := _google_field(column, key, path)):
        return found
    never = next((why for why, pattern in _NEVER_BY_KEY.items() if pattern.fullmatch(as_code(key))), None)
    never = never or ("an app's data" if _APPS.fullmatch(namespace) else None)
    return Field(column, name, path, never=None if namespace == "shopify" else never)


def _google_field(column: str, name: str, path: str) -> Field | None:
    """The custom labels and the like steer campaigns, and do not describe the product."""
    google = GOOGLE_ATTRIBUTES.get(as_code(name))
    is_field = google or as_code(name) == _GOOGLE_CATEGORY
    return Field(column, name, path, google, is_google_column=True) if is_field else None


def _only(values: Sequence[str], reason: str) -> Allowed:
    """The handle "navy-blue" also stands for "Navy Blue", and "female-2" for "Female" if no handle is nearer."""
    spaced = {it: it.replace("-", " ") for it in values}
    spellings = [
        *((it, it) for it in values),
        *((words, it) for it, words in spaced.items()),
        *((re.sub(r"(?<=[a-z]{3}) \d$", "", words), it) for it, words in spaced.items()),
    ]
    return Allowed({value_key(words): value for words, value in reversed(spellings)}, reason)

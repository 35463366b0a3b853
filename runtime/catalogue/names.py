"""Which attribute a file means by a name: "Colour" and "pack_size" are "Color" and "Pack size"."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from runtime.schema import fold_name

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
# What exports put around a name. "(column 5)" is our own mark on a header that repeats.
_AFFIXES = re.compile(r"^((product|item|attribute|attr|pa) )+|( (name|value|s|column \d+))+$")
_AMERICAN_SPELLINGS = [
    (re.compile(british), american)
    for british, american in {
        r"(?<=\w\w)our": "or",
        r"(?<=\w[bt])re(?=s?\b)": "er",
        r"(?<=\w\w[iy])s(?=ation|e)": "z",
        r"\blicence": "license",
        r"\btyre": "tire",
        r"\bgrey": "gray",
        r"\bjewellery": "jewelry",
        r"\baluminium": "aluminum",
        r"\bmould": "mold",
    }.items()
]
_PLURAL = re.compile(r"(?<=\w\w[^\Ws])s\b")
_MAX_NOTED = 20
_MAX_CODE = 60


@lru_cache(4096)
def plain(name: str) -> str:
    """A column's name without case or punctuation: "Body (HTML)" and "body_html" are one."""
    return " ".join(re.findall(r"[^\W_]+", name.casefold())) or name


def words_of(name: str) -> str:
    """`plain`, with "listPrice" as two words."""
    return plain(_CAMEL_CASE.sub(" ", name))


@lru_cache(4096)
def as_code(name: str) -> str:
    """A name as shops write their keys: "Größe (EU)" is "grosse_eu". Other scripts give a checksum."""
    words = words_of(_unaccented(name)).split()
    if all(word.isascii() and word.isalnum() for word in words) and re.match("[a-z]", code := "_".join(words)):
        return code[:_MAX_CODE]
    return f"attribute_{zlib.crc32(fold_name(name).encode(errors='replace')):08x}"


def _unaccented(name: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))


@lru_cache(4096)
def name_key(name: str) -> str:
    """The form that the spellings of one name share."""
    key = _AFFIXES.sub("", words_of(_unaccented(name)))
    for british, american in _AMERICAN_SPELLINGS:
        key = british.sub(american, key)
    return _PLURAL.sub("", key).replace(" ", "")


def name_resolver(attributes: Iterable[str], aliases: Mapping[str, str]) -> Callable[[str], str]:
    """Gives the attribute that a typed name means. The spellings of a new name all give the first that was met."""
    exact = {fold_name(name): name for name in attributes}
    columns = {name_key(alias): attribute for alias, attribute in aliases.items()}

    def key(name: str) -> str:
        return name_key(columns.get(name_key(name), name))

    by_key = {name_key(it): it for it in columns.values()} | {key(it): it for it in reversed(exact.values())}
    return lambda name: exact.get(fold_name(name)) or by_key.setdefault(key(name), name)


class AttributeNames:
    """The attributes that a model or the user knows, and the names that the user has mapped to them."""

    def __init__(self, attributes: Iterable[str], mapped: Mapping[str, str]) -> None:
        known = [*attributes, *mapped.values()]
        self._known = {fold_name(name) for name in known}
        self._by_key = {name_key(name): name for name in reversed(known)}
        self._mapped = {plain(name): attribute for name, attribute in mapped.items()}
        self._renamed: dict[str, str] = {}

    def attribute(self, name: str) -> str:
        """The attribute that a name in the file stands for, or the name itself."""
        attribute = self.find(name)
        if plain(attribute) != plain(name) and len(self._renamed) < _MAX_NOTED:
            self._renamed[name] = attribute
        return attribute

    def knows(self, name: str) -> bool:
        """Whether the name stands for a known attribute."""
        return fold_name(self.find(name)) in self._known

    def key(self, name: str) -> str:
        """What the names of one attribute share. Two known attributes stay apart, however alike their names."""
        attribute = fold_name(self.find(name))
        return attribute if attribute in self._known else name_key(name)

    def notes(self) -> list[str]:
        """Tells the user of the other names that `attribute` has met."""
        return [f"{name!r} is taken as the attribute {attribute!r}." for name, attribute in self._renamed.items()]

    def find(self, name: str) -> str:
        """`attribute`, with no note for the user."""
        if self._mapped and plain(name) in self._mapped:
            return self._mapped[plain(name)]
        return name if fold_name(name) in self._known else self._by_key.get(name_key(name), name)

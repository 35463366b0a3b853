"""A catalogue says "Men" and "Print" where its titles say "Mens" and "Printed"."""

_ENDINGS = ("s", "es", "ed")
_SHORTEST_STEM = 3


def inflections(key: str) -> list[str]:
    """The keys that differ from this one by an ending."""
    stem = key[-_SHORTEST_STEM:]
    return [key + ending for ending in _ENDINGS] if len(stem) == _SHORTEST_STEM and stem.isalpha() else []


def ending_size(text: str, value: str) -> int:
    """How many characters `text` has beyond `value`, if it is an inflection of it. Otherwise 0."""
    return len(text) - len(value) if text.lower() in inflections(value.lower()) else 0

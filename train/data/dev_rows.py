"""The rows that epochs are chosen, and decoding is tuned and calibrated, on."""

import msgspec

from runtime.text.document import Text, named_fields
from runtime.values.labels import Label


class DevCell(msgspec.Struct, frozen=True, array_like=True):
    attribute: str
    label: Label
    fill_rate: float = 1.0
    """The chance that the catalogue has this attribute filled in when the text holds a value."""


class DevRow(msgspec.Struct, frozen=True):
    """A product or a question that entered neither the weights nor the knowledge."""

    text: str | dict[str, str]
    cells: tuple[DevCell, ...]


def plain_text(text: Text) -> str | dict[str, str]:
    return text if isinstance(text, str) else {str(name): part for name, part in named_fields(text)}

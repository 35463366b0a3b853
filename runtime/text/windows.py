"""Long texts as overlapping windows."""

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from runtime._words import EDGES, END, START, Edge
from runtime.pausing import pause
from runtime.text.document import Document
from runtime.text.tokenizing import Tokens

_MARGIN_TOKENS = 4


class Window(msgspec.Struct, frozen=True, gc=False):
    """As many of a document's tokens as the encoder reads at once."""

    document: Document
    ids: list[int]
    table: NDArray[np.int32]
    count: int
    """The number of different windows, this one included, that the no-answer rule allows for."""
    is_fallback: bool = False
    """Whether it holds fields that training never saw. Their answers count only where the other fields have none."""

    @property
    def extent(self) -> tuple[int, int]:
        """The part of the document's text that the window covers."""
        return self.table.item(0, START), self.table.item(-1, END)


def split_fields(document: Document, tokens: Tokens, size: int, longest_span: int, trained: int) -> list[Window]:
    """Windows of the first `trained` fields, then windows of any others, so that no window mixes the two."""
    fields = document.fields
    offset = len(fields) > 1 and next((field.offset for field in fields if field.rank >= trained), 0)
    if not offset:
        return split_windows(document, tokens, size, longest_span)
    wall = int(np.searchsorted(tokens.table[:, START], offset - 1))
    main, rest = (
        split_windows(document, Tokens(tokens.ids[part], tokens.table[part]), size, longest_span)
        for part in (slice(wall), slice(wall + 1, None))
    )
    count = sum(windows[0].count for windows in (main, rest) if windows)
    return [*main, *(replace(window, count=count, is_fallback=True) for window in rest)]


def split_windows(document: Document, tokens: Tokens, size: int, longest_span: int) -> list[Window]:
    """Windows of `size` tokens. Each span of up to `longest_span` tokens lies whole in one of them."""
    total = len(tokens.ids)
    if total <= size:
        return [Window(document, tokens.ids, tokens.table, 1)] if total else []
    margin = min(max(size // 16, 1), _MARGIN_TOKENS)
    overlap = max(longest_span + margin, size // 4)
    firsts = [*range(0, total - size, size - overlap), total - size]
    # Windows with the same tokens get the same answer, so together they are one chance of a false one.
    count = len({hash(tuple(tokens.ids[first : first + size])) for first in firsts})
    windows = []
    for first in firsts:
        pause()
        table = tokens.table[first : first + size].copy()
        # A span that touches a cut may be half of a value, which the neighbouring window has whole. And the
        # words just after a cut look like the beginning of a title, where a brand stands.
        if first:
            table[:margin, EDGES] &= ~Edge.OPENS
        if first + size < total:
            table[-1, EDGES] &= ~Edge.CLOSES
        windows.append(Window(document, tokens.ids[first : first + size], table, count))
    return windows

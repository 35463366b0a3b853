"""Which texts a model was trained on, so that scoring can leave them out. It keeps hashes, not texts."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

from runtime.text.document import Document

# Among a million trained texts, one new text in 280 million is taken for a trained one.
_HASH_BYTES = 6


@dataclass(frozen=True)
class TrainedTexts:
    hashes: bytes = field(repr=False)
    """Sorted and joined, so that loading parses nothing."""

    @classmethod
    def of(cls, documents: Iterable[Document]) -> Self:
        return cls(b"".join(sorted(set(map(text_hash, documents)))))

    def __contains__(self, document: Document) -> bool:
        """Letter case, spacing and markup do not make a text new."""
        wanted = text_hash(document)
        return self._at(bisect_left(range(len(self.hashes) // _HASH_BYTES), wanted, key=self._at)) == wanted

    def _at(self, index: int) -> bytes:
        return self.hashes[index * _HASH_BYTES : (index + 1) * _HASH_BYTES]


def text_hash(document: Document) -> bytes:
    return hashlib.blake2b(document.key().encode(errors="surrogatepass"), digest_size=_HASH_BYTES).digest()

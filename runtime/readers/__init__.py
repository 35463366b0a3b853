"""Readers turn (text, queries) into start, end and inside logits. All else is shared."""

from runtime.lexicon import ReaderName
from runtime.readers.base import Reader
from runtime.readers.once import OnceReader
from runtime.readers.pair import PairReader

READERS: dict[ReaderName, type[Reader]] = {"once": OnceReader, "pair": PairReader}

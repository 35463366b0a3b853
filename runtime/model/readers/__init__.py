"""Readers turn (text, queries) into start, end and inside logits. A new one is a file here, and an entry below."""

from runtime.model.configuration import ReaderName
from runtime.model.readers.base import Reader
from runtime.model.readers.once import OnceReader
from runtime.model.readers.pair import PairReader
from runtime.model.readers.questions import QuestionReader

READERS: dict[ReaderName, type[Reader]] = {"once": OnceReader, "pair": PairReader, "questions": QuestionReader}

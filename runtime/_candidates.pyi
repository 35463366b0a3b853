from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from runtime.model.readers.base import ReaderOutput
from runtime.pipeline.edge_rules import EdgeRules
from runtime.span import Span
from runtime.text.document import Document
from runtime.values.knowledge import Knowledge

class Candidate:
    document: Document
    start: int
    end: int
    score: float
    """Its DT score, less that of "no answer"."""
    logit: float
    """Of the two ends' probability."""
    margin: float
    """In the no-answer rule."""
    inside: float
    """The mean inside logit."""
    confidence: float
    is_fallback: bool
    is_first: bool
    """Whether it was the best span of its window."""
    @property
    def features(self) -> tuple[float, float, float, float]:
        """What `Decoding.calibration` weighs."""

def add_candidates(
    candidates: dict[tuple[int, str], list[Candidate]],
    found: NDArray[np.float64],
    output: ReaderOutput,
    calibration: tuple[float, float, float, float],
    min_in_long_text: float,
    min_if_weak: float,
    tau: float,
    rules: EdgeRules,
) -> None: ...
def is_plain(words: str, attribute: str) -> bool: ...
def spans_by_name(
    names: dict[str, str],
    index: int,
    candidates: dict[tuple[int, str], list[Candidate]],
    knowledge: Knowledge,
    choose: Callable[[list[Candidate], str], list[Span]] | None = None,
) -> dict[str, list[Span]]: ...
def make_span(
    document: Document, start: int, end: int, attribute: str, knowledge: Knowledge, confidence: float
) -> Span: ...

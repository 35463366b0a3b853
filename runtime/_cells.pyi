import numpy as np
from numpy.typing import NDArray

from runtime._candidates import Candidate
from runtime._loose_matching import LooseMatcher
from runtime.model.assets import Assets
from runtime.model.fill_model import Column, FillModel
from runtime.pipeline.filling import FillInput
from runtime.text.document import Document
from runtime.value import Value
from runtime.values.knowledge import Knowledge

ANY_CELL: str
COPIED_COLUMN: float
EVIDENCE_COUNT: int
MIN_READ: float
"""`fill` ignores a span of less confidence."""
_Ids = NDArray[np.int32]
_Floats = NDArray[np.float32]

class IndexedColumn:
    name: str
    place: int
    def __init__(self, name: str, column: Column, place: int, mention_precision: _Floats) -> None: ...

class Cell:
    column: IndexedColumn
    def __init__(self, column: IndexedColumn, document: Document) -> None: ...
    def take_spans(self, candidates: list[Candidate]) -> None: ...
    def candidate_values(self, ids: _Ids) -> list[str]: ...
    def option_features(self) -> list[tuple[str, list[float]]]: ...

def find_mentions(cells: list[Cell], document: Document, matcher: LooseMatcher[list[tuple[str, int]]]) -> None: ...
def list_mentions(cells: list[Cell]) -> tuple[_Ids, NDArray[np.int64], _Ids]: ...
def write_evidence(evidence: _Floats, starts: _Ids, products: list[list[Cell]], have_cells: list[bool]) -> None: ...
def merge_options(cells: list[Cell], starts: _Ids, ids: _Ids, logits: _Floats, assets: Assets) -> None: ...

class Chooser:
    def __init__(self, model: FillModel, knowledge: Knowledge) -> None: ...
    def open_cells(self, product: FillInput) -> list[Cell]: ...
    def choose(
        self, products: list[FillInput], cells: list[list[Cell]], similarities: _Floats
    ) -> list[dict[str, Value | None]]: ...

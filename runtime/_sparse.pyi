from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNAL_COUNT: int
_Ids = NDArray[np.int32]
_Starts = NDArray[np.int64]
_Floats = NDArray[np.float32]

class Sparse:
    height: int
    width: int
    parts: tuple[_Starts, _Ids, _Floats, int]
    def __init__(self, starts: _Starts, columns: _Ids, weights: _Floats, width: Any) -> None: ...
    def transposed(self) -> Sparse: ...
    def combine(self, rows: Sparse) -> _Floats: ...

def fit_softmax(
    rows: Sparse, labels: _Ids, pattern: Sparse, order: _Ids, optional: NDArray[np.uint8], rate: float
) -> _Floats: ...

class ValueScorer:
    def __init__(
        self,
        linear: Sparse,
        rules: Sparse,
        names: Sparse,
        products: Sparse,
        cells: Sparse,
        ridge: Sparse,
        offsets: _Starts,
        counts: _Floats,
        vectors: _Floats,
    ) -> None: ...
    def describe(
        self,
        vectors: Sparse,
        embeddings: _Floats,
        firsts: _Starts,
        attributes: _Ids,
        found_starts: _Starts,
        found: _Ids,
        width: int,
    ) -> tuple[_Ids, _Ids, _Floats, _Floats]: ...

from typing import Any

import numpy as np
from numpy.typing import NDArray

SIGNAL_COUNT: int
NEAREST_COLUMNS: list[int]
_Ids = NDArray[np.int32]
_Floats = NDArray[np.float32]

class Sparse:
    height: int
    width: int
    parts: tuple[NDArray[np.int64], _Ids, _Floats, int]
    def __init__(self, starts: NDArray[np.int64], columns: _Ids, weights: _Floats, width: Any) -> None: ...
    def product(self, ids: _Ids, values: _Floats) -> _Floats: ...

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
        offsets: _Ids,
        counts: _Floats,
        vectors: _Floats,
    ) -> None: ...
    def describe(
        self, ids: _Ids, values: _Floats, embedding: _Floats, attributes: list[int], found: list[list[int]]
    ) -> tuple[_Ids, _Floats]: ...

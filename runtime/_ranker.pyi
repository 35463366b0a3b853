from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

class Ranker:
    def __init__(self, weights: Sequence[NDArray[np.float64]]) -> None: ...
    def rank(
        self, features: NDArray[np.float32], attributes: NDArray[np.int32], starts: NDArray[np.int32]
    ) -> NDArray[np.float32]: ...

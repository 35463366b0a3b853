import numpy as np
from numpy.typing import NDArray

from runtime.values.knowledge import Matches

FEATURES: int
SHARE_COLUMNS: list[int]
LISTED_COLUMNS: list[int]

def write_features(
    features: NDArray[np.float32], matches: Matches, tokens: NDArray[np.int32], attributes: list[str]
) -> None: ...

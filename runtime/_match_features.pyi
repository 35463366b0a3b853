import numpy as np
from numpy.typing import NDArray

from runtime.knowledge import Match

SIGNAL_COUNT: int

def add_matches(
    features: NDArray[np.float32],
    column: int,
    ends: bool,
    matches: list[Match],
    tokens: NDArray[np.int32],
    attributes: list[str],
) -> None: ...

import numpy as np
from numpy.typing import NDArray

from runtime.values.knowledge import Matches

FEATURES: int

def gazetteer_features(
    windows: list[tuple[Matches, NDArray[np.int32], list[str]]],
    width: int,
    caches: tuple[dict[str, object], ...] | None = None,
) -> NDArray[np.float32]: ...
def add_shares(logits: NDArray[np.float32], features: NDArray[np.float32], weight: float) -> NDArray[np.float32]: ...

import numpy as np
from numpy.typing import NDArray

def search_spans(
    logits: NDArray[np.float32],
    sources: NDArray[np.int64],
    edges: NDArray[np.uint8],
    penalties: NDArray[np.float64],
    *,
    alpha: float,
    likelihood: bool,
    tau: float,
    plain_rule: bool,
    longest: int,
    top_k: int,
) -> NDArray[np.float64]: ...

"""The int8 steps of a layer's weights, as fine as is safe on every processor."""

import numpy as np
from numpy.typing import NDArray

LIMIT = 127


def weight_steps(weight: NDArray[np.float32]) -> NDArray[np.float32]:
    """A step for each output of an (inputs, outputs) matrix.

    Without VNNI, x86 adds the products of inputs 2k and 2k + 1 in 16 bits, which saturate (`vpmaddubsw`). Inputs go up
    to 255, so those two weights must not add up to more than 128. The usual cure, 7 bits for all, rounds more coarsely.
    """
    pairs = weight[:-1:2] + weight[1::2]
    steps: NDArray[np.float32] = np.maximum(np.abs(weight).max(0), np.abs(pairs).max(0, initial=1e-9)) / LIMIT
    return steps

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

SHAPES: int

class Edge(IntEnum):
    OPENS = 1
    CLOSES = 2
    WALL = 4

def find_boundaries(text: str) -> bytes: ...
def describe_tokens(
    text: str, boundaries: bytes, offsets: list[tuple[int, int]], lead: int, label_colons: bool
) -> NDArray[np.int32]: ...

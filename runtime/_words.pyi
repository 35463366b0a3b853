from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

SHAPES: int
START: int
END: int
EDGES: int
SHAPE: int

class Edge(IntEnum):
    OPENS = 1
    CLOSES = 2
    WALL = 4
    JOINED = 8

class Boundary(IntEnum):
    NO_BOUNDARY = 0
    CASE_BOUNDARY = 1
    WORD_BOUNDARY = 2
    NUMBER_BOUNDARY = 3

def find_boundaries(text: str) -> bytes: ...
def describe_tokens(
    text: str, boundaries: bytes, offsets: list[tuple[int, int]], lead: int, label_colons: bool
) -> NDArray[np.int32]: ...

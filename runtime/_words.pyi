from collections.abc import Mapping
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
def tokenize(
    text: str, boundaries: bytes, pieces: Mapping[str, tuple[int, ...]], by_word: bool, wall: int, label_colons: bool
) -> tuple[list[int], NDArray[np.int32]]: ...

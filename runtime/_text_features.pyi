from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

KIND_MASK: int

class Kind(IntEnum):
    WORD = 0
    TITLE_WORD = 1
    WORD_PAIR = 2
    CHARACTERS = 3
    CATEGORY = 4
    CELL = 5

def hash_phrase(phrase: str, kind: int) -> int: ...
def hash_text(text: str, boundaries: bytes, title_end: int, more: list[int]) -> NDArray[np.uint32]: ...
def weigh(
    hashes: NDArray[np.uint32], vocabulary: NDArray[np.uint32], weights: NDArray[np.float32], unknown: float
) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...

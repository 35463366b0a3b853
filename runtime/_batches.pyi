from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runtime.text.windows import Window

def token_ids(
    windows: Sequence[Window], width: int, cls: int, sep: int, pad: int
) -> tuple[NDArray[np.int64], NDArray[np.int32]]: ...
def token_column(windows: Sequence[Window], width: int, column: int, filler: int) -> NDArray[np.int64]: ...

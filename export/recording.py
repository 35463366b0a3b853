"""Watching what a reader feeds its graphs."""

import numpy as np
from numpy.typing import NDArray

from runtime.readers.base import Feeds, Graphs


class Recording:
    """Graphs that remember each run."""

    def __init__(self, graphs: Graphs) -> None:
        self._graphs = graphs
        self.batch_tokens, self.grain = graphs.batch_tokens, graphs.grain
        self.runs: list[tuple[str, Feeds]] = []

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        self.runs.append((name, dict(feeds)))
        return self._graphs.run(name, feeds)

    hold = run

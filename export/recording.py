"""Watching what a reader feeds its graphs."""

import numpy as np
from numpy.typing import NDArray

from runtime.model.sessions import Feeds, Sessions


class RecordingSessions(Sessions):
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self.batch_tokens, self.pad_to_multiple_of = sessions.batch_tokens, sessions.pad_to_multiple_of
        self.runs: list[tuple[str, Feeds]] = []

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        self.runs.append((name, dict(feeds)))
        return self._sessions.run(name, feeds)

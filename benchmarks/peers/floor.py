"""The bare encoder graph on ready tokens, on the same threads and in the same batches as the product."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.peers.measuring import System
from export.recording import RecordingSessions
from runtime import Extractor
from runtime.pipeline.engine import Engine


class BareEncoder(System):
    """It is timed on whole passes over the items that it was prepared with, and has no answers."""

    def __init__(self, model: str, device: str = "cpu", threads: int | None = None) -> None:
        self._engine = Engine.load(model, device, threads)

    def prepare(self, items: list[Any]) -> dict[str, Any]:
        engine, recording = self._engine, RecordingSessions(self._engine.sessions)
        recording.chunk_weight = engine.sessions.chunk_weight
        extractor = Extractor(Engine(engine.assets, recording, engine.decoding, 1))
        # The first pass also encodes the queries.
        for _ in range(2):
            recording.runs.clear()
            list(extractor.extract_many([text for text, _ in items], categories=[name for _, name in items]))
        self._feeds = [feeds for name, feeds in recording.runs if name == "encoder"]
        return super().prepare(items)

    def many(self, items: Sequence[Any]) -> list[Any]:
        feeds, threads = self._feeds * (len(items) // len(self.items)), self._engine.threads

        def run(first: int) -> None:
            for each in feeds[first::threads]:
                self._engine.sessions.run_on_device("encoder", each)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(run, range(threads)))
        return []

    def details(self) -> dict[str, float]:
        return {}

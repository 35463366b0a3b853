"""Our own models, timed as the peers are. This uses only the public calls, so that it runs on a release too."""

import resource
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from benchmarks.peers.measuring import System
from runtime import Extractor

_SAMPLING_SECONDS = 0.001


class Extracting(System):
    """Each item is (text, category)."""

    def __init__(self, model: str, device: str = "cpu", threads: int | None = None) -> None:
        self.extractor = Extractor.load(model, device, threads)

    def many(self, items: Sequence[Any]) -> list[Any]:
        found = self.extractor.extract_many((text for text, _ in items), categories=(name for _, name in items))
        return [{name: span.text for name, span in spans.items() if span} for spans in found]

    def one(self, item: Any) -> Any:
        return self.extractor.extract(item[0], category=item[1])

    def locked_share(self, seconds: float) -> float:
        """The share of a stream's time in which some thread holds Python's lock.

        A thread that sleeps is switched out once, and a second time if the lock is taken when it wakes.
        """
        waits = []
        with ThreadPoolExecutor(1) as pool:
            stream = pool.submit(self.many, self.stream(seconds))
            while not stream.done():
                before = resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw
                time.sleep(_SAMPLING_SECONDS)
                waits.append(resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw - before > 1)
        return sum(waits) / len(waits)


class Filling(Extracting):
    def many(self, items: Sequence[Any]) -> list[Any]:
        found = self.extractor.fill_many((text for text, _ in items), categories=(name for _, name in items))
        return [{name: value.value for name, value in values.items() if value} for values in found]

    def one(self, item: Any) -> Any:
        return self.extractor.fill(item[0], category=item[1])


class Answering(Extracting):
    """Each item is (question, context)."""

    def many(self, items: Sequence[Any]) -> list[Any]:
        return [span and span.text for span in self.extractor.answer_many(items)]

    def one(self, item: Any) -> Any:
        return self.extractor.answer(*item)

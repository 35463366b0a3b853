"""Jobs on their way between the stages of the pipeline."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from runtime.model.readers.base import ReaderInput, ReaderOutput
from runtime.pipeline.jobs import Job, Task
from runtime.values.features import Vector


class Inferred(NamedTuple):
    vector: Vector | None = None
    category: str | None = None
    """The likeliest one, if it had to be inferred."""
    chances: Mapping[str, float] = {}
    """Then, the chance that each attribute applies, unless that is nearly sure."""


class Batch(NamedTuple):
    """Jobs that the network has read. Tuning keeps one, and finishes it under many decodings."""

    jobs: Sequence[Job]
    task: Task
    inputs: Sequence[ReaderInput]
    outputs: Iterable[ReaderOutput]
    contexts: Sequence[Inferred]

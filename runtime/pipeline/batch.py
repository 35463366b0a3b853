"""Jobs on their way between the stages of the pipeline."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from runtime.model.readers.base import ReaderInput, ReaderOutput
from runtime.pipeline.context import Inferred
from runtime.pipeline.jobs import Job, Task


class Batch(NamedTuple):
    """Jobs that the network has read. Tuning keeps one, and finishes it under many decodings."""

    jobs: Sequence[Job]
    task: Task
    inputs: Sequence[ReaderInput]
    outputs: Iterable[ReaderOutput]
    contexts: Sequence[Inferred]

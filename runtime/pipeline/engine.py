"""The pipeline: text, windows, logits, priors, candidate spans, confidence, constraints."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any, Self

from runtime._candidates import Candidate, spans_by_name
from runtime.errors import InputError
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.model.folder import Folder
from runtime.model.readers import READERS
from runtime.model.sessions import Sessions, open_sessions
from runtime.model.sessions.base import OutOfMemory
from runtime.pipeline.batch import Batch
from runtime.pipeline.constraints import constrain_spans
from runtime.pipeline.fill_task import FillTask
from runtime.pipeline.jobs import Job, Result, Task
from runtime.pipeline.listed_values import longest_listed
from runtime.pipeline.priors import add_share_prior
from runtime.pipeline.span_search import find_candidates
from runtime.pipeline.spans import choose_spans
from runtime.pipeline.streaming import available_cores, map_chunks
from runtime.span import Span
from runtime.text.document import text_size

# On CUDA, some threads tokenise and decode while another waits for the device.
_CUDA_THREADS = 3
# Many of a question's next best spans only repeat an answer.
_SPARE_ANSWERS = 32
_SPANS_TO_FILL = 3
# A confidence is calibrated on trained attributes. For others, answers are right about this share as often as it says.
_UNTRAINED_SHARE = 0.25


class Engine:
    def __init__(self, assets: Assets, sessions: Sessions, decoding: Decoding, threads: int | None = None) -> None:
        self.assets = assets
        self.sessions = sessions
        self.decoding = decoding
        self.reader = READERS[assets.config.reader](assets, sessions)
        self.fill_task = FillTask(assets)
        self._threads = threads
        self._trained = frozenset(assets.config.attributes)
        untrained = (name for name in assets.schema.attributes if name not in self._trained)
        self._listed = frozenset(filter(assets.knowledge.knows, untrained))

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "auto", threads: int | None = None) -> Self:
        if threads is not None and (not isinstance(threads, Integral) or threads < 1):
            raise InputError(f"threads must be a whole number from 1 up, or None, not {threads!r}.")
        folder = Folder.open(path, "model folder")
        sessions = open_sessions(READERS[folder.manifest.config.reader].graph_names, folder.verified_path, device)
        return cls(folder.assets(), sessions, folder.manifest.decoding, threads)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.assets, self.sessions, self.decoding, self._threads)

    @property
    def threads(self) -> int:
        return self._threads or (available_cores() if self.sessions.device == "cpu" else _CUDA_THREADS)

    def with_values(self, values: Mapping[str, Iterable[str]]) -> Self:
        return type(self)(self.assets.with_values(values), self.sessions, self.decoding, self._threads)

    def weight(self, job: Job) -> int:
        """The job's cost, in the unit of `Sessions.chunk_weight`. It raises for a text that cannot be read."""
        return 16 + self.reader.cost(text_size(job.text), len(job.names))

    def stream(self, jobs: Iterable[Job], task: Task) -> Iterator[Result]:
        """Lazily and in order, on several threads."""
        return map_chunks(partial(self.run, task=task), jobs, self.weight, self.sessions.chunk_weight, self.threads)

    def run(self, jobs: Sequence[Job], task: Task) -> list[Result]:
        """On the calling thread."""
        while True:
            batch_tokens = self.sessions.batch_tokens
            try:
                return self.finish(self.read(jobs, task), self.decoding)
            except OutOfMemory as error:
                self.sessions.shrink_batches(batch_tokens, error)

    def read(self, jobs: Sequence[Job], task: Task) -> Batch:
        """The network runs as the batch's outputs are taken."""
        prepare = self.reader.prepare_questions if task.name == "answer" else self.reader.prepare_attributes
        inputs, skipped = [], self.reader.is_general and task.name != "answer" and self._listed
        for job in jobs:
            names = [name for name in job.names.values() if name not in skipped] if skipped else job.names.values()
            inputs.append(prepare(job.text if job.names else "", names))
        contexts = self.fill_task.contexts(jobs, inputs, task)
        return Batch(jobs, task, inputs, self.reader.read(inputs), contexts)

    def candidates(self, batch: Batch, decoding: Decoding) -> dict[tuple[int, str], list[Candidate]]:
        name, top_k, _ = batch.task
        outputs = (add_share_prior(output, decoding) for output in batch.outputs)
        top_k = _SPANS_TO_FILL if name == "fill" else top_k + _SPARE_ANSWERS * (name == "answer" and top_k > 1)
        return find_candidates(outputs, decoding, self.assets, top_k, wide=name == "fill")

    def finish(self, batch: Batch, decoding: Decoding) -> list[Result]:
        if batch.task.name == "fill":
            return self.fill_task.finish(self, batch, decoding)
        candidates = self.candidates(batch, decoding)
        return [
            constrain_spans(self.spans(batch, index, candidates), job, self.assets, context.category)
            for index, (job, context) in enumerate(zip(batch.jobs, batch.contexts, strict=True))
        ]

    def spans(
        self, batch: Batch, index: int, candidates: dict[tuple[int, str], list[Candidate]]
    ) -> dict[str, list[Span]]:
        names, task = batch.jobs[index].names, batch.task
        is_plain = task.top_k == 1 and not self.assets.profile.unchecked
        choose = None if is_plain else partial(choose_spans, task=task, assets=self.assets)
        spans = spans_by_name(names, index, candidates, self.assets.knowledge, choose)
        if not self._trained.issuperset(names.values()):
            untrained = ((name, own) for name, own in names.items() if own not in self._trained)
            spans |= {name: self._untrained(batch, index, own, spans[name]) for name, own in untrained}
        return spans

    def _untrained(self, batch: Batch, index: int, attribute: str, guesses: list[Span]) -> list[Span]:
        """A listed value in the text comes before the network's guesses."""
        if attribute in self._listed and batch.task.name != "answer":
            document = batch.inputs[index].document
            if listed := longest_listed(document, attribute, self.assets.knowledge, batch.task.top_k):
                return listed
        if self.reader.is_general:
            return guesses
        return [replace(span, confidence=round(_UNTRAINED_SHARE * span.confidence, 4)) for span in guesses]

"""The pipeline: text, windows, logits, priors, candidate spans, confidence, constraints."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from runtime.errors import InputError
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.model.folder import Folder
from runtime.model.readers import READERS
from runtime.model.readers.base import ReaderInput, ReaderOutput
from runtime.model.sessions import Sessions, open_sessions
from runtime.model.sessions.base import OutOfMemory
from runtime.pipeline.combination import Read
from runtime.pipeline.constraints import constrain_spans, constrain_values, permitted_spans
from runtime.pipeline.context import MIN_CHANCE
from runtime.pipeline.filling import Filler, FillInput, to_reads, with_means
from runtime.pipeline.jobs import Job, Result, Task
from runtime.pipeline.listed_values import longest_listed
from runtime.pipeline.priors import add_priors
from runtime.pipeline.span_search import Candidate, find_candidates
from runtime.pipeline.spans import choose_spans
from runtime.pipeline.streaming import available_cores, map_chunks
from runtime.span import Span
from runtime.text.document import text_size
from runtime.value import Value
from runtime.values.features import NO_FEATURES, Vector, hash_product

# On CUDA, some threads tokenise and decode while another waits for the device.
_CUDA_THREADS = 3
# Many of a question's next best spans only repeat an answer.
_SPARE_ANSWERS = 32
# `fill` also weighs spans that the no-answer rule would drop.
_WIDE_TAU, _WIDE_PLAIN_TAU, _WIDE_TASK = -0.9, -3.0, Task("fill", 3)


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


class Engine:
    def __init__(self, assets: Assets, sessions: Sessions, decoding: Decoding, threads: int | None = None) -> None:
        self.assets = assets
        self.sessions = sessions
        self.decoding = decoding
        self.reader = READERS[assets.config.reader](assets, sessions)
        self._filler = Filler(assets.fill_model, assets) if assets.fill_model else None
        self._threads = threads
        self._untrained = set(assets.schema.attributes) - set(assets.config.attributes)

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
        inputs, contexts = [], []
        for job in jobs:
            names = [name for name in job.names.values() if not self._is_listed(name, task)]
            inputs.append(prepare(job.text if job.names else "", names))
            contexts.append(self._context(job, inputs[-1], task))
        return Batch(jobs, task, inputs, self.reader.read(inputs), contexts)

    def _context(self, job: Job, prepared: ReaderInput, task: Task) -> Inferred:
        """With no known category, the attributes that do not apply are taken out of the reader's queries."""
        model, filler = self.assets.fill_model, self._filler
        if not model or not filler or task.name == "answer":
            return Inferred()
        infers = filler.context.has_categories and job.category not in self.assets.schema.categories
        if not infers and task.name != "fill":
            return Inferred()
        vector = model.index.vocabulary.vector(hash_product(prepared.document, job.category, job.known))
        if not infers or not prepared.windows:
            return Inferred(vector)
        category, chances = filler.context.infer_category(vector)
        for name in [name for name in prepared.queries if chances.get(name, 1) < MIN_CHANCE]:
            del prepared.queries[name]
        return Inferred(vector, category, chances)

    def candidates(self, batch: Batch, decoding: Decoding) -> dict[tuple[int, str], list[Candidate]]:
        name, top_k, _ = batch.task
        outputs = (add_priors(output, decoding, self._untrained) for output in batch.outputs)
        return find_candidates(
            outputs, decoding, self.assets, top_k + _SPARE_ANSWERS * (name == "answer" and top_k > 1)
        )

    def finish(self, batch: Batch, decoding: Decoding) -> list[Result]:
        if batch.task.name == "fill":
            return self._fill(batch, decoding)
        candidates = self.candidates(batch, decoding)
        return [
            constrain_spans(self._spans(batch, index, candidates, decoding), job, self.assets, context.category)
            for index, (job, context) in enumerate(zip(batch.jobs, batch.contexts, strict=True))
        ]

    def products(
        self, batch: Batch, decoding: Decoding
    ) -> tuple[list[FillInput], dict[tuple[int, str], list[Candidate]]]:
        """What the fill stage takes, and the candidates that `extract` would have."""
        means: dict[int, Any] = {}
        wide = replace(decoding, tau=min(decoding.tau, _WIDE_PLAIN_TAU if decoding.plain_rule else _WIDE_TAU))
        found = self.candidates(batch._replace(task=_WIDE_TASK, outputs=with_means(batch.outputs, means)), wide)
        reads: list[dict[str, list[Read]]] = [{} for _ in batch.jobs]
        for (index, name), own in found.items():
            reads[index][name] = to_reads(own, decoding)
        columns = self.assets.fill_model.summary.columns if self.assets.fill_model else {}
        products = []
        for job, (document, windows, queries), context, own_reads in zip(
            batch.jobs, batch.inputs, batch.contexts, reads, strict=True
        ):
            attributes = [name for name in queries if name in columns] if windows else []
            mean = means.get(id(windows[0])) if windows else None
            products.append(
                FillInput(job, document, context.vector or NO_FEATURES, attributes, mean, own_reads, context.chances)
            )
        tau = decoding.tau if decoding.abstains else -math.inf
        return products, {
            cell: [it for it in own if it.is_first and it.features.margin > tau] for cell, own in found.items()
        }

    def _fill(self, batch: Batch, decoding: Decoding) -> list[Result]:
        """An attribute that the catalogue has no cells of is filled with its span."""
        products, candidates = self.products(batch, decoding)
        filled = self._filler.fill(products) if self._filler and products else [{} for _ in products]
        results = []
        for index, (job, own, product) in enumerate(zip(batch.jobs, filled, products, strict=True)):
            needs_spans = batch.task.with_spans or not own.keys() >= batch.inputs[index].queries.keys() or not own
            spans = self._spans(batch, index, candidates, decoding) if needs_spans else {}
            values = {
                name: own[attribute] if attribute in own else Value.copied(spans[name][0]) if spans.get(name) else None
                for name, attribute in job.names.items()
            }
            result = constrain_values(values, job, product.document, self.assets)
            spans = permitted_spans(spans, job, self.assets) if batch.task.with_spans else {}
            results.append(Result(spans, result.values, result.held_back, batch.contexts[index].category))
        return results

    def _spans(
        self, batch: Batch, index: int, candidates: dict[tuple[int, str], list[Candidate]], decoding: Decoding
    ) -> dict[str, list[Span]]:
        spans, task = {}, batch.task
        for name, attribute in batch.jobs[index].names.items():
            if found := candidates.get((index, attribute)):
                spans[name] = choose_spans(found, attribute, task, self.assets, decoding)
            elif self._is_listed(attribute, task):
                spans[name] = longest_listed(batch.inputs[index].document, attribute, self.assets.knowledge, task.top_k)
            else:
                spans[name] = []
        return spans

    def _is_listed(self, attribute: str, task: Task) -> bool:
        return not self.reader.reads_lists and task.name != "answer" and self.assets.knowledge.knows(attribute)

"""The task `fill` for a batch: the reader's spans go to the filler, and its values through the constraints."""

import math
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from msgspec.structs import replace

from runtime._candidates import Candidate
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.model.readers.base import ReaderInput
from runtime.pipeline.batch import Batch, Inferred
from runtime.pipeline.combination import Read
from runtime.pipeline.constraints import constrain_values, permitted_spans
from runtime.pipeline.context import MIN_CHANCE
from runtime.pipeline.filling import Filler, FillInput, to_reads, with_means
from runtime.pipeline.jobs import Job, Result, Task
from runtime.span import Span
from runtime.value import Value
from runtime.values.features import NO_FEATURES, hash_product

# `fill` also weighs spans that the no-answer rule would drop.
_WIDE_TAU, _WIDE_PLAIN_TAU, _WIDE_TASK = -0.9, -3.0, Task("fill", 3)

Candidates: TypeAlias = dict[tuple[int, str], list[Candidate]]


class SpanStage(Protocol):
    """The part of the engine that `extract` runs too."""

    def candidates(self, batch: Batch, decoding: Decoding) -> Candidates: ...

    def spans(self, batch: Batch, index: int, candidates: Candidates) -> dict[str, list[Span]]: ...


class FillTask:
    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._filler = Filler(assets.fill_model, assets) if assets.fill_model else None

    def contexts(self, jobs: Sequence[Job], inputs: Sequence[ReaderInput], task: Task) -> list[Inferred]:
        """With no known category, the attributes that do not apply are taken out of the reader's queries."""
        return [self._context(job, prepared, task) for job, prepared in zip(jobs, inputs, strict=True)]

    def _context(self, job: Job, prepared: ReaderInput, task: Task) -> Inferred:
        model, filler = self._assets.fill_model, self._filler
        if not model or not filler or task.name == "answer":
            return Inferred()
        infers = filler.context.has_categories and job.category not in self._assets.schema.categories
        if not infers and task.name != "fill":
            return Inferred()
        vector = model.index.vocabulary.vector(hash_product(prepared.document, job.category, job.known))
        if not infers or not prepared.windows:
            return Inferred(vector)
        category, chances = filler.context.infer_category(vector)
        reviewed = model.summary.reviewed(prepared.document) if task.name == "fill" else {}
        for name in [name for name in prepared.queries if chances.get(name, 1) < MIN_CHANCE and name not in reviewed]:
            del prepared.queries[name]
        return Inferred(vector, category, chances)

    def products(self, stage: SpanStage, batch: Batch, decoding: Decoding) -> tuple[list[FillInput], Candidates]:
        """What the filler takes, and the candidates that `extract` would have."""
        means: dict[int, Any] = {}
        wide = replace(decoding, tau=min(decoding.tau, _WIDE_PLAIN_TAU if decoding.plain_rule else _WIDE_TAU))
        found = stage.candidates(batch._replace(task=_WIDE_TASK, outputs=with_means(batch.outputs, means)), wide)
        reads: list[dict[str, list[Read]]] = [{} for _ in batch.jobs]
        for (index, name), own in found.items():
            reads[index][name] = to_reads(own)
        summary = self._assets.fill_model.summary if self._assets.fill_model else None
        products = []
        for job, (document, windows, queries), context, own_reads in zip(
            batch.jobs, batch.inputs, batch.contexts, reads, strict=True
        ):
            attributes = [name for name in queries if name in summary.columns] if windows and summary else []
            mean = means.get(id(windows[0])) if windows else None
            vector, reviewed = context.vector or NO_FEATURES, summary.reviewed(document) if summary else {}
            products.append(FillInput(job, document, vector, attributes, mean, own_reads, context.chances, reviewed))
        tau = decoding.tau if decoding.abstains else -math.inf
        return products, {cell: [it for it in own if it.is_first and it.margin > tau] for cell, own in found.items()}

    def finish(self, stage: SpanStage, batch: Batch, decoding: Decoding) -> list[Result]:
        """An attribute that the catalogue has no cells of is filled with its span."""
        products, candidates = self.products(stage, batch, decoding)
        filled = self._filler.fill(products) if self._filler and products else [{} for _ in products]
        results = []
        for index, (job, own, product) in enumerate(zip(batch.jobs, filled, products, strict=True)):
            needs_spans = batch.task.with_spans or not own.keys() >= batch.inputs[index].queries.keys() or not own
            spans = stage.spans(batch, index, candidates) if needs_spans else {}
            values = {
                name: own[attribute] if attribute in own else Value.copied(spans[name][0]) if spans.get(name) else None
                for name, attribute in job.names.items()
            }
            result = constrain_values(values, job, product.document, self._assets, product.reviewed)
            spans = permitted_spans(spans, job, self._assets) if batch.task.with_spans else {}
            results.append(Result(spans, result.values, result.held_back, batch.contexts[index].category))
        return results

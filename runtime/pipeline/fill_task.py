"""The task `fill` for a batch: the reader's spans go to the filler, and its values through the constraints."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol, TypeAlias

from runtime._candidates import Candidate
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.model.readers.base import ReaderInput
from runtime.model.trained_texts import text_hash
from runtime.pipeline.batch import Batch
from runtime.pipeline.constraints import constrain_values, permitted_spans
from runtime.pipeline.context import MIN_CHANCE, ContextModel, Inferred
from runtime.pipeline.filling import Filler, FillInput, with_means
from runtime.pipeline.jobs import Job, Result, Task
from runtime.span import Span
from runtime.text.document import Document
from runtime.value import Value

Candidates: TypeAlias = dict[tuple[int, str], list[Candidate]]


class SpanStage(Protocol):
    """The part of the engine that `extract` runs too."""

    def candidates(self, batch: Batch, decoding: Decoding) -> Candidates: ...

    def spans(self, batch: Batch, index: int, candidates: Candidates) -> dict[str, list[Span]]: ...


class FillTask:
    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._context = ContextModel(assets.fill_model, assets.schema) if assets.fill_model else None

    @cached_property
    def _filler(self) -> Filler | None:
        """Made at the first `fill`, since `extract` needs none of its tables."""
        return Filler(self._assets.fill_model, self._assets) if self._assets.fill_model else None

    def contexts(self, jobs: Sequence[Job], inputs: Sequence[ReaderInput], task: Task) -> list[Inferred]:
        """With no known category, the attributes that do not apply are taken out of the reader's queries."""
        contexts, model, fills = [Inferred()] * len(jobs), self._context, task.name == "fill"
        if not model or task.name == "answer":
            return contexts
        rows = [row for row, job in enumerate(jobs) if (fills or model.needs_category(job)) and inputs[row].windows]
        inferred = model.infer([jobs[row] for row in rows], [inputs[row].document for row in rows], fills)
        for row, context in zip(rows, inferred, strict=True):
            contexts[row] = context
            if context.chances:
                queries, reviewed = inputs[row].queries, self.reviewed(inputs[row].document) if fills else {}
                for name, chance in context.chances.items():
                    if chance < MIN_CHANCE and name not in reviewed:
                        queries.pop(name, None)
        return contexts

    def reviewed(self, document: Document) -> dict[str, tuple[str, ...]]:
        corrections = self._assets.fill_model and self._assets.fill_model.summary.corrections
        return corrections.get(text_hash(document).hex(), {}) if corrections else {}

    def products(self, stage: SpanStage, batch: Batch, decoding: Decoding) -> list[FillInput]:
        """What the filler takes."""
        means: dict[int, Any] = {}
        found = stage.candidates(batch._replace(outputs=with_means(batch.outputs, means)), decoding)
        spans: list[dict[str, list[Candidate]]] = [{} for _ in batch.jobs]
        for (index, name), own in found.items():
            spans[index][name] = own
        columns = self._assets.fill_model.summary.columns if self._assets.fill_model else {}
        products = []
        for job, (document, windows, queries), context, own_spans in zip(
            batch.jobs, batch.inputs, batch.contexts, spans, strict=True
        ):
            attributes = list(filter(columns.__contains__, queries)) if windows else []
            mean = means.get(id(windows[0])) if windows else None
            products.append(FillInput(job, document, context, attributes, mean, own_spans, self.reviewed(document)))
        return products

    def finish(self, stage: SpanStage, batch: Batch, decoding: Decoding) -> list[Result]:
        """An attribute that the catalogue has no cells of is filled with its span."""
        products, with_spans = self.products(stage, batch, decoding), batch.task.with_spans
        filled = self._filler.fill(products) if self._filler else [{} for _ in products]
        results = []
        for index, (job, own, product) in enumerate(zip(batch.jobs, filled, products, strict=True)):
            needs_spans = with_spans or len(own) < len(batch.inputs[index].queries) or not own
            spans = stage.spans(batch, index, _narrowed(product, index, decoding)) if needs_spans else {}
            values = {
                name: own[attribute] if attribute in own else Value.copied(spans[name][0]) if spans.get(name) else None
                for name, attribute in job.names.items()
            }
            values, held_back = constrain_values(values, job, product.document, self._assets, product.reviewed)[1:3]
            spans = permitted_spans(spans, job, self._assets) if with_spans else {}
            results.append(Result(spans, values, held_back, product.context.category))
        return results


def _narrowed(product: FillInput, index: int, decoding: Decoding) -> Candidates:
    """The candidates that `extract` would have."""
    tau = decoding.tau if decoding.abstains else -math.inf
    return {(index, name): [it for it in own if it.is_first and it.margin > tau] for name, own in product.spans.items()}

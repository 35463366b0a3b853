"""`fill` after the network: candidates, the column's form, one calibrated score, and the value."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._candidates import Candidate, make_span
from runtime.model.assets import Assets
from runtime.model.fill_model import Column, FillModel
from runtime.model.readers.base import ReaderOutput
from runtime.pipeline.choices import Choices, find_choices
from runtime.pipeline.combination import MIN_LOGIT, Option, Read, merge_options, score_options
from runtime.pipeline.confidence import rank
from runtime.pipeline.context import ANY_CELL, ContextModel, discounted
from runtime.pipeline.jobs import Job
from runtime.text.document import Document, value_key
from runtime.value import Source, Value
from runtime.values.features import Vector

_MAX_READS = 4
_MIN_READ_CONFIDENCE = 0.02
# A guess loses confidence below this share of the attribute's `min_similarity`.
_FAR_SHARE = 0.7
_MAX_CONFIDENCE = 0.999
_REVIEWED_CONFIDENCE = 0.99
_MIN_FURTHER_CONFIDENCE = 0.6


class FillInput(NamedTuple):
    """What the earlier stages know of one job."""

    job: Job
    document: Document
    vector: Vector
    attributes: list[str]
    """Those that apply, and that the catalogue has cells of."""
    mean_vector: NDArray[np.float32] | None
    reads: Mapping[str, Sequence[Read]]
    category_chances: Mapping[str, float]
    reviewed: Mapping[str, Sequence[str]]
    """The cells that a reviewer set for this very text."""


def with_means(outputs: Iterable[ReaderOutput], means: dict[int, NDArray[np.float32]]) -> Iterator[ReaderOutput]:
    """Pass the outputs on, and note the encoder's mean vector of each window, by the window's `id`."""
    for output in outputs:
        if output.hidden is not None:
            hidden = output.hidden if isinstance(output.hidden, np.ndarray) else output.hidden.numpy()
            for window, vectors in zip(output.windows, hidden, strict=True):
                means[id(window)] = np.add.reduce(vectors[: len(window.ids) + 2]) / np.float32(len(window.ids) + 2)
        yield output


def to_reads(candidates: Sequence[Candidate]) -> list[Read]:
    """Fields that training never saw count only where the others have no span."""
    return [
        Read(it.start, it.end, it.confidence)
        for it in candidates[:_MAX_READS]
        if it.is_fallback == candidates[0].is_fallback and it.confidence >= _MIN_READ_CONFIDENCE
    ]


def embed(projection: NDArray[np.float32], mean_vector: NDArray[np.float32] | None) -> NDArray[np.float32]:
    if mean_vector is None or not projection.size:
        return np.zeros(projection.shape[1], dtype=np.float32)
    embedding: NDArray[np.float32] = mean_vector @ projection[:-1] + projection[-1]
    return embedding / np.float32(np.sqrt(embedding @ embedding) + 1e-9)


def ranked_options(
    choices: Choices,
    logits: list[float],
    columns: Mapping[str, Column],
    offsets: Sequence[int],
    negatable: Container[str],
) -> list[list[Option]]:
    """For each attribute, given where its values begin in the index."""
    options: list[list[Option]] = [[] for _ in choices.attributes]
    mentioned = [iter(own) for own in choices.mentioned]
    for (place, value_id), logit in zip(choices.candidates.tolist(), logits, strict=True):
        name = choices.attributes[place]
        if mention := next(mentioned[place], None):
            if (value_id >= 0 or not columns[name].is_closed) and (not mention.is_negated or name in negatable):
                options[place].append(Option(mention.value, logit, mention))
        elif logit > MIN_LOGIT:
            options[place].append(Option(columns[name].values[value_id - offsets[place]], logit))
    return options


class Filler:
    def __init__(self, model: FillModel, assets: Assets) -> None:
        self._model = model
        self._assets = assets
        self.context = ContextModel(model, assets.schema)

    def fill(self, products: Sequence[FillInput]) -> list[dict[str, Value | None]]:
        """By the model's names."""
        model, index = self._model, self._model.index
        choices = [
            find_choices(
                index,
                it.document,
                it.attributes,
                it.vector,
                embed(model.projection, it.mean_vector),
                bool(it.job.known),
            )
            for it in products
        ]
        places = [np.array([index.places[name] for name in it.attributes], dtype=np.int64) for it in products]
        counts = np.cumsum([0, *(len(it.attributes) for it in products)])
        cells = np.concatenate([it.candidates[:, 0] + first for it, first in zip(choices, counts, strict=False)])
        features = np.concatenate([it.features for it in choices])
        logits = rank(model.ranker, features, np.concatenate(places)[cells], cells).tolist() if len(cells) else []
        results, at = [], 0
        for product, own, columns in zip(products, choices, places, strict=True):
            offsets = [index.offsets[place] for place in columns]
            ranked = ranked_options(
                own, logits[at : at + len(own.features)], index.columns, offsets, self._assets.profile.negatable
            )
            results.append(self._values(product, ranked, own.similarities()))
            at += len(own.features)
        return results

    def _values(
        self, product: FillInput, ranked: list[list[Option]], similarities: list[float]
    ) -> dict[str, Value | None]:
        summary, document, values = self._model.summary, product.document, {}
        familiar, *shares = self.context.familiarity(product.vector, [ANY_CELL, *product.attributes])
        reviewed = product.reviewed
        for name, candidates, applies, similarity in zip(product.attributes, ranked, shares, similarities, strict=True):
            column = summary.columns[name]
            options = merge_options(
                candidates, product.reads.get(name, ()), name, column, document, self._assets.knowledge
            )
            score_options(options, column, summary.combination)
            chance, low = product.category_chances.get(name, 1), _FAR_SHARE * summary.min_similarity.get(name, 0)
            near = similarity / low if similarity < low else 1
            for option in options if min(applies, familiar, chance, near) < 1 else ():
                has_evidence = bool(option.read or option.mention)
                option.confidence = chance * discounted(option.confidence, has_evidence, applies, familiar, near)
            if name in reviewed:
                options = [next((it for it in options if it.value == own), Option(own)) for own in reviewed[name]]
                for option in options:
                    option.confidence = _REVIEWED_CONFIDENCE
            if rejected := product.job.constraints.rejected.get(name):
                options = [option for option in options if value_key(option.value) not in rejected]
            options.sort(key=lambda option: -option.confidence)
            is_sure = options and options[0].confidence >= summary.threshold
            values[name] = (
                self._value(options, name, column.takes_several or name in reviewed, document) if is_sure else None
            )
        return values

    def _value(self, options: list[Option], attribute: str, takes_several: bool, document: Document) -> Value:
        best, confidence, evidence = options[0], round(min(options[0].confidence, _MAX_CONFIDENCE), 4), None
        source: Source = "inferred"
        mention = best.mention
        # The mention has the value's own edges, which the span may overrun.
        is_read = best.read and not (mention and mention.start < best.read.end and best.read.start < mention.end)
        if place := best.read if is_read else mention:
            own = best.read.confidence if best.read else confidence
            evidence = make_span(document, place.start, place.end, attribute, self._assets.knowledge, own)
            words = document.text[place.start : place.end]
            source = "copied" if words.casefold() == best.value.casefold() else "converted"
        chosen = [best, *(it for it in options[1:] if takes_several and it.confidence >= _MIN_FURTHER_CONFIDENCE)]
        chosen.sort(key=lambda it: found.start if (found := it.read or it.mention) else len(document.text))
        return Value(best.value, tuple(it.value for it in chosen), confidence, source, evidence)

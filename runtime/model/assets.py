"""All that a model has besides its weights. A checkpoint and its model folder agree on it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from runtime.errors import InputError
from runtime.model.configuration import ModelConfig
from runtime.model.fill_model import FillModel
from runtime.model.profile import CatalogueProfile
from runtime.model.trained_texts import TrainedTexts
from runtime.schema import Schema
from runtime.text.document import Document
from runtime.text.tokenizing import Tokenizer
from runtime.text.windows import Window, split_windows
from runtime.values.knowledge import Knowledge


@dataclass(frozen=True)
class Assets:
    config: ModelConfig
    profile: CatalogueProfile
    tokenizer: Tokenizer
    knowledge: Knowledge
    schema: Schema
    fill_model: FillModel | None = None
    """Export fits it. Without one, `fill` copies spans."""
    trained_texts: TrainedTexts | None = None
    """None for older folders and for models of questions."""

    @property
    def reader_knowledge(self) -> Knowledge:
        """What the reader is shown. One that was trained without knowledge is never shown any."""
        return self.knowledge if self.config.uses_knowledge else Knowledge()

    @property
    def unpredictable(self) -> Mapping[str, float]:
        return self.fill_model.summary.unpredictable if self.fill_model else {}

    def with_values(self, values: Mapping[str, Iterable[str]]) -> Self:
        if not isinstance(values, Mapping):
            raise InputError(f"values must map attributes to lists of values, not {values!r:.60}.")
        schema = self.schema.with_attributes(values)
        lists = ((schema.canonical(name), listed) for name, listed in values.items())
        knowledge = self.knowledge.with_values(lists, respelled=self.profile.unchecked)
        return replace(self, schema=schema, knowledge=knowledge)

    def windows(self, document: Document) -> list[Window]:
        tokens = self.tokenizer.tokenize(document)
        return split_windows(document, tokens, self.config.window_tokens, self.config.longest_span)

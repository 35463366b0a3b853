"""What a checkpoint and its model folder agree on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Literal, Self, TypeAlias

import msgspec

from runtime.errors import InputError
from runtime.knowledge import Knowledge
from runtime.schema import Schema
from runtime.text.document import Document, Text, read_document
from runtime.text.tokenizing import SpecialTokens, Tokenizer
from runtime.text.windows import Window, split_fields, split_windows

ReaderName: TypeAlias = Literal["once", "pair"]
SyntaxForm: TypeAlias = Literal["encoder", "encoder-depth", "relations", "relations-unmasked"]
_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]


class QuestionForm(msgspec.Struct, frozen=True):
    """The special tokens around a question and its text: `before question between text after`."""

    before: tuple[int, ...]
    between: tuple[int, ...]
    after: tuple[int, ...]
    text_segment: int


class Syntax(msgspec.Struct, frozen=True):
    form: SyntaxForm
    parser: str
    """The name of the spaCy pipeline."""
    relations: tuple[str, ...]


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """How a model reads. Training fixes these."""

    reader: ReaderName
    special_tokens: SpecialTokens
    window_tokens: _Count
    query_tokens: _Count
    longest_span: _Count
    uses_knowledge: bool = False
    fields: tuple[str, ...] = ()
    """The names of the text's fields, in the order they were trained in."""
    attributes: tuple[str, ...] = ()
    single_valued: frozenset[str] = frozenset()
    """The attributes that no training text had two values of."""
    categories: dict[str, tuple[str, ...]] = {}
    overlapping: frozenset[tuple[str, str]] = frozenset()
    """The pairs of attributes, in both orders, whose values often share words of the text."""
    negatable: frozenset[str] = frozenset()
    """The attributes whose labels stand in negations, as "Free from: Gluten" does in "Gluten-Free"."""
    share_trust: float = 1.5
    """The weight with which the `once` head adds a known value's labelled share to its logits, outside training."""
    name_similarity: dict[str, float] = {}
    """The cosine between each attribute's name and its values, by the pretrained encoder. Low is ambiguous."""
    questions: QuestionForm | None = None
    """Set if the model was trained on questions."""
    syntax: Syntax | None = None

    def __post_init__(self) -> None:
        if self.window_tokens < max(2 * self.longest_span, 4):
            raise ValueError("window_tokens must be at least twice longest_span")


@dataclass(frozen=True)
class Lexicon:
    """All that a reader needs besides its weights."""

    settings: Settings
    tokenizer: Tokenizer
    knowledge: Knowledge
    schema: Schema

    @property
    def reader_knowledge(self) -> Knowledge:
        """What the reader is shown. One that was trained without knowledge is never shown any."""
        return self.knowledge if self.settings.uses_knowledge else Knowledge()

    def with_values(self, values: Mapping[str, Iterable[str]]) -> Self:
        if not isinstance(values, Mapping):
            raise InputError(f"values must map attributes to lists of values, not {values!r:.60}.")
        schema = self.schema.with_attributes(values)
        knowledge = self.knowledge.with_values((schema.canonical(name), listed) for name, listed in values.items())
        return replace(self, schema=schema, knowledge=knowledge)

    def windows(self, text: Text, for_questions: bool = False) -> list[Window]:
        prose = for_questions and self.settings.questions is not None
        settings, document = self.settings, read_document(text, self.settings.fields, prose)
        if settings.questions:
            return self.document_windows(document)
        tokens, trained = self.tokenizer.tokenize(document), len(settings.fields) or 1
        return split_fields(document, tokens, settings.window_tokens, settings.longest_span, trained)

    def document_windows(self, document: Document) -> list[Window]:
        tokens = self.tokenizer.tokenize(document)
        return split_windows(document, tokens, self.settings.window_tokens, self.settings.longest_span)

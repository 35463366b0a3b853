"""The typed bodies of requests and replies."""

from typing import Annotated, Self, TypeAlias

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from runtime.pipeline.jobs import MAX_ANSWERS
from runtime.serving import limits
from runtime.span import Span
from runtime.value import Value

_Name: TypeAlias = Annotated[str, Field(max_length=limits.NAME_CHARACTERS)]
Text: TypeAlias = Annotated[
    str | Annotated[dict[_Name, str | None], Field(max_length=64)],
    Field(description="A string, or named fields such as a title and a description."),
]
_Known: TypeAlias = dict[_Name, str | float | list[str] | None]
_CONTEXT = AliasChoices("context", "text")


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Request(_Body):
    min_confidence: float = Field(0, ge=0, le=1)


class ExtractRequest(_Request):
    """Give `text` or `texts`. Without `attributes`, those of the category are asked, or else all."""

    text: Text | None = None
    texts: list[Text] | None = Field(None, max_length=limits.TEXTS)
    attributes: list[_Name] | None = Field(None, max_length=limits.ATTRIBUTES)
    category: str | None = Field(None, description="Of every text.")
    categories: list[str | None] | None = Field(None, max_length=limits.TEXTS, description="One for each text.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise ValueError("give either text or texts")
        count = 1 if self.texts is None else len(self.texts)
        if self.categories is not None and (self.category is not None or len(self.categories) != count):
            raise ValueError("give either category, or categories with one for each text")
        return self

    def items(self) -> list[tuple[Text, str | None]]:
        texts = (self.texts or []) if self.text is None else [self.text]
        categories = self.categories or [self.category] * len(texts)
        return [(text, category or None) for text, category in zip(texts, categories, strict=True)]


class FillRequest(ExtractRequest):
    """Like a request to extract. A category that is missing or new is inferred."""

    known: _Known | Annotated[list[_Known | None], Field(max_length=limits.TEXTS)] | None = Field(
        None, description="The cells that are filled: an object for `text`, or one for each of `texts`."
    )
    evidence_only: bool = Field(False, description="Give no inferred values.")

    @model_validator(mode="after")
    def _check_known(self) -> Self:
        count = len(self.known) if isinstance(self.known, list) else None
        if self.known is not None and count != (None if self.texts is None else len(self.texts)):
            raise ValueError("known must be an object for text, or a list with one for each of texts")
        cells = (cell for own in self.known_cells() if own for cell in own.values())
        if sum(len(cell) if isinstance(cell, list) else 1 for cell in cells) > limits.KNOWN_VALUES:
            raise ValueError(f"known must have at most {limits.KNOWN_VALUES:,} values")
        return self

    def known_cells(self) -> list[_Known | None]:
        """For each text."""
        return self.known if isinstance(self.known, list) else [self.known] * len(self.items())


class Pair(_Body):
    question: str
    context: Text = Field(validation_alias=_CONTEXT)


class AnswerRequest(_Request):
    """Give `question` and `context`, or `pairs` of them."""

    question: str | None = None
    context: Text | None = Field(None, validation_alias=_CONTEXT)
    pairs: list[Pair] | None = Field(None, max_length=limits.TEXTS)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.question is None) == (self.context is None) == (self.pairs is not None):
            raise ValueError("give either question and context, or pairs")
        return self

    def items(self) -> list[tuple[str, Text]]:
        if self.question is not None and self.context is not None:
            return [(self.question, self.context)]
        return [(pair.question, pair.context) for pair in self.pairs or ()]


class TopAnswersRequest(AnswerRequest):
    k: int = Field(5, ge=1, le=MAX_ANSWERS)


class Filled(BaseModel):
    results: list[dict[str, Value | None]] = Field(description="One for each text, in order.")
    inferred_categories: list[str | None] = Field(description="For each text that had no known category, if any fits.")


class Extracted(BaseModel):
    results: list[dict[str, Span | None]] = Field(description="One for each text, in order.")


class ExtractedAll(BaseModel):
    results: list[dict[str, list[Span]]]


class Answered(BaseModel):
    results: list[Span | None] = Field(description="One for each question, in order.")


class TopAnswers(BaseModel):
    results: list[list[Span]]


class Description(BaseModel):
    attributes: list[str]
    categories: dict[str, list[str]]
    device: str
    fields: list[str] = Field(description="The named fields of the texts that it was trained on.")
    takes_questions: bool
    examples: list[str] = Field(description="Made-up texts to try, of the model's own values.")


class Status(BaseModel):
    status: str


class Problem(BaseModel):
    detail: str

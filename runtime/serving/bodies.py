"""The typed bodies of requests and replies."""

from typing import Annotated, Self, TypeAlias

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from runtime.pipeline.jobs import MAX_ANSWERS
from runtime.serving import limits
from runtime.span import Span

_Name: TypeAlias = Annotated[str, Field(max_length=limits.NAME_CHARACTERS)]
Text: TypeAlias = Annotated[
    str | Annotated[dict[_Name, str | None], Field(max_length=64)],
    Field(description="A string, or named fields such as a title and a description."),
]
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


class Status(BaseModel):
    status: str


class Problem(BaseModel):
    detail: str

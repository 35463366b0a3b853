"""Swapping the span score and the no-answer rule, as in table 6 of Pismenny and Sokolov (2022)."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from msgspec.structs import replace

from runtime.errors import InputError
from runtime.model.configuration import Decoding

SpanScore: TypeAlias = Literal["dt", "plain", "likelihood"]
NoAnswer: TypeAlias = Literal["dt", "plain", "never"]


@dataclass(frozen=True)
class Rules:
    """None keeps the model's own."""

    span_score: SpanScore | None = None
    no_answer: NoAnswer | None = None

    def apply(self, own: Decoding) -> Decoding:
        if own.plain_rule and (self.span_score in ("dt", "likelihood") or self.no_answer == "dt"):
            raise InputError("This model was not trained with the DT loss, so it takes only the plain score and rule.")
        if self.span_score in ("plain", "likelihood"):
            own = replace(own, alpha=0.0, likelihood=self.span_score == "likelihood")
        if self.no_answer == "never":
            return replace(own, abstains=False)
        return replace(own, abstains=True, plain_rule=self.no_answer == "plain") if self.no_answer else own


OWN_RULES = Rules()

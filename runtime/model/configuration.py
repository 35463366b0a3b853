"""What describes a network, and how its logits are decoded."""

from typing import Annotated, Literal, TypeAlias

import msgspec

from runtime.text.tokenizing import SpecialTokens

ReaderName: TypeAlias = Literal["once", "pair", "questions"]
SyntaxForm: TypeAlias = Literal["encoder", "encoder-depth", "relations", "relations-unmasked"]
_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1)]


class PairTemplate(msgspec.Struct, frozen=True):
    """The special tokens around a question and its text: `before question between text after`."""

    before: tuple[int, ...] = ()
    between: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    text_segment: int = 0


class Syntax(msgspec.Struct, frozen=True):
    form: SyntaxForm
    parser: str
    """The name of the spaCy pipeline."""
    relations: tuple[str, ...]


class ModelConfig(msgspec.Struct, frozen=True, kw_only=True):
    """Training fixes these."""

    reader: ReaderName
    special_tokens: SpecialTokens
    window_tokens: _Count
    query_tokens: _Count
    longest_span: _Count
    uses_knowledge: bool = False
    attributes: tuple[str, ...] = ()
    """Those that it was trained on."""
    pair_template: PairTemplate = PairTemplate()
    syntax: Syntax | None = None

    def __post_init__(self) -> None:
        if self.window_tokens < max(2 * self.longest_span, 4):
            raise ValueError("window_tokens must be at least twice longest_span")


class Decoding(msgspec.Struct, frozen=True, kw_only=True):
    """Export tunes these."""

    alpha: float = 0.25
    tau: float = 0.0
    plain_rule: bool = False
    """Whether "no answer" is judged by the start and end logits, for a model with no inside logit."""
    likelihood: bool = False
    """Whether spans are ranked by the paper's P(i, j), which has no α."""
    abstains: bool = True
    """False for a model that never learned to say "no answer"."""
    share_prior: float = 0.0
    """The weight of the stage in `pipeline.priors`."""
    calibration: tuple[float, float, float, float] = (0.0, 1.0, 0.0, 0.0)
    """The weights of a `Candidate`'s features, which give its confidence."""


PLAIN = Decoding(alpha=0.0, plain_rule=True)
"""For a model with no inside logit."""

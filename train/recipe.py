"""The choices that make a training run, and the presets."""

from dataclasses import dataclass, replace
from typing import Any

from runtime.errors import InputError
from runtime.lexicon import ReaderName, SyntaxForm


@dataclass(frozen=True, kw_only=True)
class Recipe:
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reader: ReaderName = "once"
    seed: int = 0

    # The papers' ideas
    knowledge: bool = True
    knowledge_dropout: float = 0.2
    token_mixing: bool = True
    dt_loss: bool = True
    inside_weight: float = 2.0
    """λb. The start and end losses weigh 1/3 each."""
    query_tokens: int = 24
    syntax: SyntaxForm | None = None
    parser: str = "en_core_web_sm"

    # Derived examples: the chance of each, for each product in each epoch
    swap_rate: float = 0.5
    listed_rate: float = 0.12
    erase_rate: float = 0.03
    filler_rate: float = 0.04
    recase_rate: float = 0.04
    statement_rate: float = 0.06
    renumber_rate: float = 0.05
    distractor_rate: float = 0.33
    junk_rate: float = 0.06
    blanks: int = 16
    """The most blank attributes asked of a product."""
    blank_weight: float = 0.4
    """Scales the fill rates. In full, a network that knows its texts by heart learns their blanks as absent."""

    # Fitting
    epochs: int | None = None
    """None chooses by the size of the data: see `Course.epochs`."""
    usual_epochs: int = 14
    batch_tokens: int = 480
    learning_rate: float = 1.5e-4
    head_learning_rate: float = 2e-3


PRESETS = {
    "fast": Recipe(),
    "accurate": Recipe(encoder="intfloat/e5-base-v2", usual_epochs=10, learning_rate=1e-4),
}
_PAIR: dict[str, Any] = {
    "query_tokens": 192,
    "inside_weight": 1 / 3,
    "swap_rate": 0.0,
    "listed_rate": 0.0,
    "blanks": 1,
    "blank_weight": 1.0,
    "usual_epochs": 4,
    "batch_tokens": 2048,
}
QUESTION_TOKENS = 128
_QUESTIONS: dict[str, Any] = _PAIR | {
    "reader": "pair",
    "query_tokens": QUESTION_TOKENS,
    "usual_epochs": 3,
    "head_learning_rate": 5e-4,
}
# The paper's rate, for an encoder that may be large or already trained on questions.
_GENTLE_RATE = 5e-5


def make_recipe(preset: str = "fast", *, questions: bool = False, **choices: Any) -> Recipe:
    """A preset, adapted to the reader and the kind of data, with the choices that are not None on top."""
    chosen = {name: value for name, value in choices.items() if value is not None}
    if not questions:
        if "syntax" in chosen:
            raise InputError("The syntax layer is for questions. Titles are not sentences that a parser can read.")
        return replace(PRESETS[preset], **{**(_PAIR if chosen.get("reader") == "pair" else {}), **chosen})
    if chosen.get("reader") == "once":
        raise InputError("Questions need the pair reader.")
    gentle: dict[str, Any] = {"learning_rate": _GENTLE_RATE} if "encoder" in chosen or preset != "fast" else {}
    return replace(PRESETS[preset], **(_QUESTIONS | gentle | chosen))

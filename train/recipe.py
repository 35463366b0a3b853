"""The choices that make a training run, and the presets."""

from dataclasses import dataclass, replace
from typing import Any

from runtime.lexicon import ReaderName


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

    # Derived examples: the chance of each, for each product in each epoch
    swap_rate: float = 0.5
    listed_rate: float = 0.08
    erase_rate: float = 0.03
    filler_rate: float = 0.04
    recase_rate: float = 0.04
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


def make_recipe(preset: str = "fast", **choices: Any) -> Recipe:
    """A preset, adapted to the reader, with the choices that are not None on top."""
    chosen = {name: value for name, value in choices.items() if value is not None}
    return replace(PRESETS[preset], **{**(_PAIR if chosen.get("reader") == "pair" else {}), **chosen})

"""Every hyperparameter of a training run, and the presets."""

from dataclasses import dataclass, replace
from typing import Any

from runtime.errors import InputError
from runtime.model.configuration import ReaderName, SyntaxForm


@dataclass(frozen=True, kw_only=True)
class Recipe:
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    multilingual_encoder: str | None = None
    """It takes the place of `encoder` for texts that are not English. An encoder that the user names has none."""
    trims_vocabulary: bool = False
    layers: int | None = None
    neurons: int | None = None
    """The encoder is pruned to its first layers, each with this many feed-forward neurons. None keeps all."""
    reader: ReaderName = "once"
    seed: int = 0

    # The papers' ideas
    knowledge: bool = True
    knowledge_dropout: float = 0.2
    token_mixing: bool = True
    mixed_share: float = 0.25
    """The share of the `once` reader's rows that token mixing repeats."""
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
    erase_rate_without_absent: float = 0.2
    """Where under `min_absent_share` of the cells are blank or absent, only erasing gives examples of "no value"."""
    min_absent_share: float = 0.1
    filler_rate: float = 0.04
    recase_rate: float = 0.04
    statement_rate: float = 0.06
    renumber_rate: float = 0.05
    distractor_rate: float = 0.3
    junk_rate: float = 0.06
    hard_negative_copies: int = 3
    swapped_share: float = 0.5
    invented_share: float = 0.6
    """Of a product's values, how many a swap replaces; and of those, how many a listed example invents."""
    list_coverage: float = 0.8
    list_only_rate: float = 0.3
    """In a listed example, how complete the lists are; and how often there are no counts beside them."""

    # Starter knowledge, for attributes with few labels
    starter: bool = True
    starter_titles: int = 4000
    """How many synthetic titles a run with no labels gets."""

    # Blanks
    blanks: int = 16
    """The most blank attributes asked of a product."""
    blank_weight: float = 0.4
    """Scales the fill rates. In full, a network that knows its texts by heart learns their blanks as absent."""
    blank_competition: float = 0.9
    share_prior: float = 1.5
    """For a full catalogue. Blanks hide the times that a value was not the attribute's, so with them it falls."""

    # Optimisation
    epochs: int | None = None
    """None takes `usual_epochs` for `usual_products`, more for fewer products, and fewer for more."""
    usual_epochs: int = 14
    epoch_share: float = 1.0
    """A run that continues from a checkpoint takes only a share of those."""
    usual_products: int = 1200
    min_steps_per_epoch: int = 20
    batch_tokens: int = 480
    learning_rate: float = 1.5e-4
    head_learning_rate: float = 2e-3
    warmup_share: float = 0.08
    averaged_share: float = 0.6
    """The final weights are the mean of those in this last share of the run."""
    final_rate_share: float = 0.5
    """The learning rates fall in a line to this share of their peak. Averaging does what the rest of the fall would."""
    max_gradient_norm: float = 1.0
    query_refresh_steps: int = 16
    """How long the `once` reader keeps an encoded query. A run can be saved only where it keeps none."""


@dataclass(frozen=True, kw_only=True)
class FillRecipe:
    """What export fits `fill` with."""

    folds: int = 5
    max_held_out: int = 3000
    """The ranker learns from at most about this many products, so a large catalogue takes fewer folds."""

    # Features
    feature_weights: tuple[float, ...] = (0.7, 1.0, 0.35, 0.55, 0.25, 0.25)
    """By `Kind`: a word, a word of the title, a pair of words, four characters, the category, a cell."""
    max_features: int = 500_000
    embedding_size: int = 192
    whitening: float = 0.5
    max_embedded: int = 10_000

    # The classifier and the nearest neighbours
    classes_per_feature: int = 32
    epochs: int = 5
    max_steps: int = 200_000
    learning_rate: float = 1.2
    min_weight: float = 0.08
    min_rule_share: float = 0.45
    max_neighbours: int = 20_000
    rows_per_feature: int = 2000
    max_ridge_rows: int = 3000
    ridge_penalty: float = 0.2
    min_ridge_weight: float = 0.035

    # The ranker
    hidden_size: int = 32
    ranker_steps: int = 300
    ranker_cells: int = 512
    ranker_rate: float = 0.01
    ranker_decay: float = 3.0
    with_cells_rate: float = 0.3
    """How often a held-out product is also ranked with its other cells known."""

    # The combination with the span reader. The prior has a weight for each feature in csrc/combination.pxi.
    combination_prior: tuple[float, ...] = (0, 1, 0, 2, -2, -1.5, -1, -2, 0.5, 0.8, -2, -0.5, -2, 1, 0.4, 0)
    combination_strength: float = 10.0
    threshold_limits: tuple[float, float] = (0.3, 0.45)
    min_sure_share: float = 0.5
    min_in_text: float = 0.1
    """A column below both, in cells that reach the default minimum and in cells of the text, is left blank."""

    # Which cells the shop fills
    max_context_rows: int = 10_000
    min_fill_slope: float = 0.2


PRESETS = {
    "fast": Recipe(),
    "accurate": Recipe(encoder="intfloat/e5-base-v2", usual_epochs=10, learning_rate=1e-4),
}
_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# What `fast` changes for its own encoder and reader. One that the user names stays whole.
# A step takes half the time, and the rarer derived examples, such as distractors, take more steps to learn.
_PRUNED: dict[str, Any] = {"layers": 3, "neurons": 384, "learning_rate": 3e-4, "usual_epochs": 18}
_PAIR: dict[str, Any] = {
    "query_tokens": 192,
    "inside_weight": 1 / 3,
    "swap_rate": 0.0,
    "listed_rate": 0.0,
    "blanks": 1,
    "blank_weight": 1.0,
    "usual_epochs": 4,
    "batch_tokens": 2048,
    "averaged_share": 0.0,
    "final_rate_share": 0.0,
}
QUESTION_TOKENS = 128
_QUESTIONS: dict[str, Any] = _PAIR | {
    "reader": "questions",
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
        is_pruned = preset == "fast" and "encoder" not in chosen
        adapted = _PAIR if chosen.get("reader") == "pair" else _PRUNED if is_pruned else {}
        fallback: dict[str, Any] = {} if "encoder" in chosen else {"multilingual_encoder": _MULTILINGUAL}
        return replace(PRESETS[preset], **(adapted | fallback | chosen))
    if chosen.pop("reader", None) == "once":
        raise InputError("Questions need the pair reader.")
    gentle: dict[str, Any] = {"learning_rate": _GENTLE_RATE} if "encoder" in chosen or preset != "fast" else {}
    return replace(PRESETS[preset], **(_QUESTIONS | gentle | chosen))

"""`ave-train` as a Python call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path

from runtime.catalogue.columns import checked_names, choose_columns
from runtime.catalogue.sources import Data
from runtime.errors import InputError
from train.command import duration, quieten_transformers
from train.preparing import prepare
from train.recipe import PRESETS


def train(
    data: Data,
    out: str | PathLike[str],
    *,
    dev: Data = None,
    attributes: Iterable[str] | None = None,
    values: Data = None,
    review: str | PathLike[str] | None = None,
    continue_from: str | PathLike[str] | None = None,
    preset: str = "fast",
    encoder: str | PathLike[str] | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    starter: bool = True,
    text_columns: Sequence[str] = (),
    category_column: str | None = None,
    attribute_columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    log: Callable[[str], object] = lambda _: None,
) -> Path:
    """Train on a file, a folder, a DataFrame or a list of those, and give the checkpoint's path.

    The options are those of `ave-train`. `log=print` shows what that would print.
    """
    if preset not in PRESETS:
        raise InputError(f"preset must be {' or '.join(map(repr, PRESETS))}, not {preset!r}.")
    if epochs is not None and (not isinstance(epochs, Integral) or epochs < 1):
        raise InputError(f"epochs must be a whole number from 1, not {epochs!r}.")
    if learning_rate is not None and not 0 <= learning_rate <= 1:
        raise InputError(f"learning_rate must be from 0 to 1, not {learning_rate!r}.")
    quieten_transformers()
    choices = {"encoder": encoder and str(encoder), "epochs": epochs, "learning_rate": learning_rate, "seed": seed}
    run = prepare(
        data,
        choose_columns(text_columns, category_column, attribute_columns, encoding, sheet),
        preset,
        choices | {"starter": starter},
        dev=dev,
        attributes=checked_names(attributes, "attributes"),
        values=values,
        reviews=[Path(review)] if review else [],
        continue_from=Path(continue_from) if continue_from else None,
    )
    log(run.summary)
    from train import training
    from train.trainer import Report

    def report(progress: Report) -> None:
        if progress.seconds_left:
            log(duration(progress.seconds_left))
        if progress.dev_f1 is not None:
            log(f"Epoch {progress.epoch} of {progress.epochs}: dev F1 {progress.dev_f1:.2f}")

    training.train(run.dataset, run.recipe, Path(out), report, run.start)
    return Path(out)

"""From a user's data and options to what a training run needs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.product import schema_of
from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.review_labels import apply_review, decided_attributes, read_reviews
from runtime.catalogue.sources import Data
from runtime.catalogue.values import as_values
from runtime.errors import DataError, ModelError
from train.data.dataset import Dataset, build_dataset
from train.data.questions import QuestionSet, build_question_set
from train.data.summary import summarise
from train.language import for_language
from train.recipe import Recipe, make_recipe
from train.starter.choosing import check_named
from train.starter.examples import with_starter
from train.starter.knowledge import load_starter

if TYPE_CHECKING:
    from train.checkpoint import Checkpoint


@dataclass(frozen=True)
class Run:
    dataset: Dataset | QuestionSet
    recipe: Recipe
    start: "Checkpoint | None"
    summary: str
    """How the data was read, and what is in it."""


def prepare(
    data: Data,
    choice: ColumnChoice,
    preset: str,
    choices: Mapping[str, Any],
    *,
    dev: Data = None,
    attributes: Sequence[str] | None = None,
    values: Data = None,
    reviews: Sequence[Path] = (),
    continue_from: Path | None = None,
) -> Run:
    """`choices` are fields of the recipe. PyTorch is imported only to continue from a checkpoint."""
    reviewed, start = read_reviews(reviews, choice.encoding), _start(continue_from)
    known = list(start.network.assets.schema.attributes if start else ())
    known += decided_attributes(reviewed, known)
    choice = replace(choice, trained=start.network.assets.profile.columns) if start else choice
    # What a checkpoint learned with no labels is kept up, as its other attributes are.
    named = attributes or (start.network.assets.profile.unchecked if start else ())
    common = [name for name in named if choices.get("starter", True) and load_starter().meant_by(name)]
    catalogue = read_catalogue(data, replace(choice, attributes=known), attributes, unlabelled=common)
    listed = as_values(values, choice.encoding)
    questions, trained = catalogue.questions is not None, set[str]()
    if start:
        from train import continuing

        recipe = continuing.continued_recipe(start, str(continue_from), preset, questions, choices)
        catalogue = continuing.with_earlier_products(catalogue, start)
        listed, trained = continuing.with_earlier_values(listed, start), continuing.trained_ids(start)
    else:
        recipe = make_recipe(preset, questions=questions, **choices)
    if reviews:
        catalogue = apply_review(catalogue, reviewed, attributes)
    held = None
    if dev is not None:
        held = read_catalogue(dev, replace(choice, attributes=schema_of(catalogue.products).attributes))
        if (held.questions is None) != (catalogue.questions is None):
            raise DataError("One of DATA and --dev holds questions, and the other products.")
    dataset: Dataset | QuestionSet
    if catalogue.questions is None:
        dataset = build_dataset(catalogue.products, held.products if held else None, recipe.seed, listed, trained)
        dataset = replace(dataset, columns=catalogue.columns)
        check_named(dataset, common if attributes else ())
        dataset = with_starter(dataset, common, recipe) if recipe.starter else dataset
        recipe, notes = _for_language(recipe, dataset)
        summary = "\n".join([summarise(dataset), *notes])
    else:
        dataset = build_question_set(catalogue.questions, held.questions if held else None, recipe.seed)
        summary = dataset.summary()
    return Run(dataset, recipe, start, "\n".join([*catalogue.notes, summary]))


def _for_language(recipe: Recipe, dataset: Dataset) -> tuple[Recipe, list[str]]:
    try:
        return for_language(recipe, [item.document for item in dataset.own])
    except ModelError as error:
        # Checking the data needs no encoder, and training stops by itself if it has none.
        return recipe, [f"The texts' language could not be checked. {error}"]


def _start(path: Path | None) -> "Checkpoint | None":
    if path is None:
        return None
    from train.checkpoint import Checkpoint

    return Checkpoint.load(path)

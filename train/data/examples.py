"""Aligned labels to training examples: a window, and the token spans that answer each attribute."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from runtime._words import EDGES, END, START, Edge
from runtime.catalogue.product import AlignedProduct
from runtime.model.assets import Assets
from runtime.text.windows import Window
from runtime.values.labels import Mention
from train.recipe import Recipe


@dataclass(frozen=True, slots=True)
class Target:
    """The right answer for one attribute in one window. Positions count from 1, as in the logits."""

    attribute: str
    values: Sequence[Sequence[tuple[int, int]]] = ()
    """For each value, the (first, last) positions at which it is a right answer."""
    inside: Sequence[tuple[int, int]] = ()
    """Every place of every value, those in another letter case too."""
    unlabelled: NDArray[np.float32] | None = None
    """For a blank: the chance, for each token, that a value there would have gone unlabelled."""


@dataclass(frozen=True, slots=True)
class Example:
    item: AlignedProduct
    window: Window
    targets: Sequence[Target]
    listed: bool = False
    """Whether to read it as if the user had passed lists of values."""


def token_span(window: Window, start: int, end: int, longest: int) -> tuple[int, int] | None:
    """The positions of the tokens that spell text[start:end], if the decoder could return that span."""
    table = window.table
    first = np.flatnonzero((table[:, START] == start) & (table[:, EDGES] & Edge.OPENS > 0))
    last = np.flatnonzero((table[:, END] == end) & (table[:, EDGES] & Edge.CLOSES > 0))
    if len(first) and len(last) and last[0] - first[0] < longest:
        return int(first[0]) + 1, int(last[0]) + 1
    return None


def make_examples(
    item: AlignedProduct, windows: Sequence[Window], blanks: Mapping[str, float], assets: Assets, recipe: Recipe
) -> list[Example]:
    """An example for each window. `blanks` gives the fill rate of each blank attribute to ask for."""
    longest = assets.config.longest_span
    rows = [[_target(window, name, it.mentions, longest) for name, it in item.labels.items()] for window in windows]
    # A value that no span can spell is left out, since it is neither an answer nor absent.
    usable = {target.attribute for row in rows for target in row if target.values}
    usable.update(name for name, label in item.labels.items() if not label.has_value)
    examples = []
    for window, row in zip(windows, rows, strict=True):
        targets = [target for target in row if target.attribute in usable]
        targets += _blank_targets(item, window, targets, blanks, assets)
        if item.hard_negative:
            # A hard negative is one row among about a hundred in its batch, so it is repeated to give it weight.
            # The text's true values are repeated too, or the network would learn to give no answer in such texts.
            hard = [target for target in targets if target.attribute == item.hard_negative]
            targets += hard * recipe.hard_negative_copies + [target for target in targets if target.values]
        if targets:
            examples.append(Example(item, window, targets))
    return examples


def _target(window: Window, attribute: str, mentions: Sequence[Mention], longest: int) -> Target:
    low, high = window.extent
    values, inside = [], []
    for value in mentions:
        spans = {
            span: window.document.text[start:end] == value.spelling
            for start, end in value.places
            if low <= start and end <= high and (span := token_span(window, start, end, longest))
        }
        if spans:
            values.append([span for span, exact in spans.items() if exact] or list(spans))
            inside += list(spans)
    return Target(attribute, values, inside)


def _blank_targets(
    item: AlignedProduct, window: Window, labelled: Sequence[Target], blanks: Mapping[str, float], assets: Assets
) -> list[Target]:
    """A blank may hide a value anywhere, except in another attribute's value or in a distractor."""
    if not blanks:
        return []
    free = np.ones(len(window.ids), dtype=np.float32)
    for target in labelled:
        for first, last in target.inside:
            free[first - 1 : last] = 0
    chances = {attribute: free * np.float32(1 - rate) for attribute, rate in blanks.items()}
    for start, end, _, by_attribute in assets.knowledge.find_values(window.document, *window.extent):
        covered = (window.table[:, END] > start) & (window.table[:, START] < end)
        for attribute in by_attribute.keys() & chances.keys():
            chances[attribute][covered] = np.maximum(free[covered], 1 - blanks[attribute])
    possible = (window.table[:, END] <= item.distractor[0]) | (window.table[:, START] >= item.distractor[1])
    return [Target(attribute, unlabelled=unlabelled * possible) for attribute, unlabelled in chances.items()]

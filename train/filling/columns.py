"""What kind of column each attribute is."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from runtime._cells import COPIED_COLUMN
from runtime.catalogue.attribute_choice import MIN_CELLS
from runtime.model.assets import Assets
from runtime.model.fill_model import Column
from runtime.values.alignment import find_mentions
from train.data.conventions import Aliases, align, learn_conventions
from train.filling.index import Row, known_values

_SAMPLE = 500
_CLOSED_NOVELTY = 0.02
_CLOSED_CELLS = 50
_SHORT_LIST = 8
_SEVERAL_SHARE = 0.02
_CONSTANT_SHARE = 0.9
_TICKS = frozenset(["yes", "y", "true", "1", "x"])


def describe_columns(rows: Sequence[Row], listed: Aliases, assets: Assets, has_reader: bool) -> dict[str, Column]:
    known = known_values(rows)
    holders: defaultdict[str, list[Row]] = defaultdict(list)
    conventions = learn_conventions(((row.document, row.labels) for row in rows), listed, known)
    for row in rows:
        for name, label in row.labels.items():
            holders[name] += [row] if label.has_value else []
    by_category, asked = Counter(row.category for row in rows if row.labels), Counter[str]()
    for category, count in by_category.items():
        asked.update(dict.fromkeys(assets.schema.attributes_of(category), count))
    labelled, columns = Counter(name for row in rows for name in row.labels), {}
    for name in filter(known.get, assets.schema.attributes):
        own, convention = holders[name], conventions[name]
        sample = own[:: 1 + len(own) // _SAMPLE]
        in_text = sum(
            bool(find_mentions({name: row.labels[name]}, row.document)[name])
            or any(align(row.document, value, convention) for value in row.labels[name].values)
            for row in sample
        )
        # The Good-Turing estimate: the share of the cells whose value stands only once.
        novelty = (sum(count == 1 for count in known[name].values()) + 0.5) / (sum(known[name].values()) + 1)
        # A shop that copies every cell from the text also copies a new one, unless the column has only a few values.
        is_list = in_text < COPIED_COLUMN * len(sample) or len(known[name]) <= _SHORT_LIST
        is_measure = bool(convention.quantities and convention.quantities.exclusive)
        # Where the only value is such as "Yes", a blank may well mean no, and no cell shows a guess to be wrong.
        is_flag = len(known[name]) == 1 and labelled[name] < _CONSTANT_SHARE * asked[name]
        if is_flag and 2 * labelled[name] >= asked[name] and _TICKS.isdisjoint(map(str.casefold, known[name])):
            # Unless it is filled wherever a column of several values is. Then its blanks are products not yet done.
            varied = (holders[other] for other, values in known.items() if len(values) > 1)
            is_flag = not any(_is_filled_on(name, others, len(own)) for others in varied)
        columns[name] = Column(
            values=list(known[name]),
            convention=convention,
            novelty=novelty,
            in_text=in_text / len(sample),
            has_reader=has_reader and in_text > 0,
            takes_several=sum(len(row.labels[name].values) > 1 for row in own) > _SEVERAL_SHARE * len(own),
            is_closed=novelty <= _CLOSED_NOVELTY and len(own) >= _CLOSED_CELLS and is_list and not is_measure,
            supports_guesses=len(own) >= MIN_CELLS and not is_flag,
        )
    return columns


def _is_filled_on(name: str, rows: Sequence[Row], cells: int) -> bool:
    """Whether nearly all of these rows have the attribute, and they are nearly all of its `cells`."""
    return sum(name in row.labels for row in rows) >= _CONSTANT_SHARE * max(len(rows), cells)


def column_features(columns: Sequence[Column], counts: Sequence[int]) -> NDArray[np.float32]:
    """What the ranker is told of each column."""
    rows = [
        [1, it.novelty, it.in_text, it.takes_several, np.log(count) / 5, np.log(len(it.values)) / 5, count < MIN_CELLS]
        for it, count in zip(columns, counts, strict=True)
    ]
    return np.array(rows, dtype=np.float32)

"""One cell's options: the ranked candidates and the reader's spans, merged and given one score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from typing import NamedTuple

from runtime.model.fill_model import Column
from runtime.pipeline.choices import Mentioned
from runtime.pipeline.confidence import logit_of, sigmoid
from runtime.text.document import Document, value_key
from runtime.values.knowledge import Knowledge

MIN_LOGIT = -3.5
"""A candidate below it matters only if the reader found it too."""
_MAX_LOGIT = 6.0
# In a column with this share of its cells in the text, a value that the reader passed over is not believed.
_LITERAL_COLUMN = 0.9
COPIED_COLUMN = 0.98
"""From this share on, nothing is inferred."""

FEATURES = (
    "ranked",
    "ranked: the ranker's logit",
    "ranked and read",
    "ranked and read: the span's confidence",
    "ranked and mentioned, but not read",
    "ranked: another span's confidence",
    "ranked and not mentioned: another span's confidence",
    "ranked: the confidence of a longer span around it",
    "only read",
    "only read: the span's logit",
    "only read: the best ranked chance outside it",
    "only read: the best ranked chance inside it",
    "only read: another span's confidence",
    "only read: the conversion's log reliability",
    "only read: the column's log novelty, unless it copies all its cells",
    "only read: the column's share in the text",
)
"""The first half is for a ranked option, and the second for one that only the reader found."""
_OTHER_HALF = (0,) * (len(FEATURES) // 2)


class Read(NamedTuple):
    """A span of the reader's, at its place in the cleaned text."""

    start: int
    end: int
    confidence: float


@dataclass(slots=True)
class Option:
    value: str
    logit: float | None = None
    """The ranker's, unless only the reader found it."""
    mention: Mentioned | None = None
    read: Read | None = None
    reliability: float = 1.0
    is_listed: bool = False
    """Whether the user named the span's words as a value or an alias, and the column has not had them."""
    confidence: float = 0.0


def merge_options(
    ranked: list[Option],
    reads: Sequence[Read],
    attribute: str,
    column: Column,
    document: Document,
    knowledge: Knowledge,
) -> list[Option]:
    """Put each span in the column's form, and join it to the candidate that has that value."""
    by_value = {option.value: option for option in ranked}
    for read in reads:
        key = document.key(read.start, read.end)
        stats = knowledge.tables.values.get(key, {}).get(attribute)
        is_listed = bool(stats and stats.listed)
        same = [it for it in ranked if (own := it.mention) and own.start == read.start and own.end == read.end]
        if len(same) == 1 and same[0].read is None:
            # The user's alias overrules the column's own spelling.
            is_alias = stats and is_listed and value_key(stats.spelling) != key
            if is_alias or column.convention.prefers_known:
                same[0].read, same[0].value = read, stats.spelling if stats and is_alias else same[0].value
                continue
        if stats and is_listed:
            value, reliability = stats.spelling, 1.0
        else:
            value, reliability = column.convention.convert(document.text[read.start : read.end])[0]
        at = column.ids.get(value)
        at = column.ids.get(value_key(value)) if at is None else at
        option = by_value.get(value if at is None else column.values[at])
        if option is None:
            # "Navy" may be all that the column keeps of "Navy Stripe".
            within = [it for it in ranked if _is_inside(it, read)]
            if at is None and column.is_closed and not is_listed:
                option = max(within, key=lambda it: it.logit or 0, default=None)
            else:
                option = by_value[value] = Option(value, reliability=reliability)
        elif at is not None and not column.convention.prefers_known:
            option.value = value
        if option and option.read is None:
            option.read, option.is_listed = read, is_listed and key not in column.ids
    return [it for it in by_value.values() if it.read or (it.logit or 0) > MIN_LOGIT]


def combination_features(options: Sequence[Option], column: Column) -> list[tuple[float, ...]]:
    """A row of `FEATURES` for each option."""
    trust = column.in_text * column.has_reader
    rows: list[tuple[float, ...]] = []
    reads = [it.read for it in options if it.read]
    for option in options:
        own = option.read.confidence if option.read else 0
        other = around = 0.0
        for read in reads:
            if read is not option.read:
                other = max(other, read.confidence * (not column.takes_several))
                around = max(around, read.confidence * _is_inside(option, read))
        if option.logit is None:
            ranked = [(sigmoid(it.logit), _is_inside(it, option.read)) for it in options if it.logit is not None]
            inside = max((chance for chance, is_inside in ranked if is_inside), default=0)
            outside = max(
                (chance for chance, is_inside in ranked if not (is_inside or column.takes_several)), default=0
            )
            novelty = math.log(column.novelty + 0.01) * min((1 - column.in_text) / (1 - _LITERAL_COLUMN), 1)
            form = math.log(option.reliability + 0.02), novelty, column.in_text
            rows.append((*_OTHER_HALF, 1, logit_of(own), outside, inside, other, *form))
        else:
            is_read, logit = trust * bool(option.read), max(min(option.logit, _MAX_LOGIT), -_MAX_LOGIT)
            passed_over, against = (trust - is_read, 0) if option.mention else (0, trust * other)
            rows.append(
                (1, logit, is_read, trust * own, passed_over, trust * other, against, trust * around, *_OTHER_HALF)
            )
    return rows


def _is_inside(option: Option, read: Read | None) -> bool:
    return bool(read and option.mention and read.start <= option.mention.start < option.mention.end <= read.end)


def score_options(options: Sequence[Option], column: Column, weights: Sequence[float]) -> None:
    for option, row in zip(options, combination_features(options, column), strict=True):
        option.confidence = min(sigmoid(sum(map(mul, weights, row))), _ceiling(option, options, column))
        if option.is_listed and option.read:
            option.confidence = max(option.confidence, option.read.confidence)
    if len(options) > 1 and not column.takes_several and (total := sum(option.confidence for option in options)) > 1:
        best = max(options, key=lambda option: option.confidence)
        best.confidence /= total


def _ceiling(option: Option, options: Sequence[Option], column: Column) -> float:
    """Limits for what filled cells hardly ever show, so that no weight can be learned for it."""
    if not (option.mention or option.read):
        # In a column that is taken from the text, a guess does not overrule what the text says.
        stated = 0 if column.takes_several else max([it.read.confidence if it.read else 0 for it in options])
        return 0 if column.in_text >= COPIED_COLUMN else 1 - column.in_text**2 * stated / 2
    # Only the reader was taught words such as "compatible with Nike", so it can object.
    base = 1 if not column.has_reader else 0.1 if column.in_text >= _LITERAL_COLUMN else 0.75
    return base + 2 * (option.read.confidence if option.read else 0)

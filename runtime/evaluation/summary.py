"""The span scores of the papers."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

from runtime.evaluation.attribute_kinds import attribute_kinds
from runtime.evaluation.evaluating import GROUPS, Bin, Case, calibration_error, reliability
from runtime.evaluation.scoring import Outcome, Score, by_attribute, macro, micro
from runtime.model.assets import Assets
from runtime.tabulating import NO_FIGURE, Rows, or_dash


@dataclass(frozen=True)
class Scores:
    cells: int
    micro: Score
    macro: Score
    cells_with_a_value: int


@dataclass(frozen=True)
class Change:
    before: Scores
    after: Scores


@dataclass(frozen=True)
class AttributeScore:
    cells: int
    precision: float | None
    """None with no answers. The others are None where no cell has a value."""
    recall: float | None
    f1: float | None
    dictionary_f1: float | None


@dataclass(frozen=True)
class Summary:
    model: Scores
    dictionary: Scores
    groups: dict[str, Scores]
    """Seen values, unseen values and unseen attributes (Shinzato et al. 2022, table 4), then KINDS (table 3)."""
    absent_cells: int
    false_answers: int
    """The answers to cells that have no value."""
    attributes: dict[str, AttributeScore]
    calibration_error: float
    reliability: list[Bin]


def summarise(cases: Sequence[Case], assets: Assets) -> Summary:
    outcomes, baseline = [case.outcome for case in cases], [case.dictionary for case in cases]
    baselines = by_attribute(baseline)
    attributes = {}
    for name, group in sorted(by_attribute(outcomes).items(), key=lambda item: -len(item[1])):
        score = micro(group)
        precision = score.precision if any(outcome.answered for outcome in group) else None
        if any(outcome.has_value for outcome in group):
            attributes[name] = AttributeScore(len(group), precision, score.recall, score.f1, micro(baselines[name]).f1)
        else:
            attributes[name] = AttributeScore(len(group), precision, None, None, None)
    groups = {name: [case.outcome for case in cases if case.group == name] for name in GROUPS[:-1]}
    for kind, names in attribute_kinds(attributes, assets).items():
        groups[kind] = [outcome for outcome in outcomes if outcome.attribute in names]
    absent = [outcome for outcome in outcomes if not outcome.has_value]
    bins = reliability((case.span.confidence, case.outcome.right) for case in cases if case.span)
    return Summary(
        model=_scores(outcomes),
        dictionary=_scores(baseline),
        groups={name: _scores(group) for name, group in groups.items() if group},
        absent_cells=len(absent),
        false_answers=sum(outcome.answered for outcome in absent),
        attributes=attributes,
        calibration_error=calibration_error(bins),
        reliability=bins,
    )


def effect_of_values(before: Sequence[Case], after: Sequence[Case], old: Assets, new: Assets) -> dict[str, Change]:
    """The scores of the attributes that gained values, by what the model had seen before (table 6)."""
    gained = {
        name
        for key, by_attribute in new.knowledge.tables.values.items()
        for name in by_attribute
        if old.knowledge.spelling(name, key) is None
    }
    pairs = [pair for pair in zip(before, after, strict=True) if pair[1].attribute in gained]
    groups = {name: [pair for pair in pairs if pair[0].group == name] for name in GROUPS[:-1]}
    return {
        name: Change(*(_scores([pair[side].outcome for pair in group]) for side in (0, 1)))
        for name, group in groups.items()
        if group
    }


def added_table(effect: dict[str, Change]) -> tuple[list[str], Rows]:
    header = ["attributes that gained values", "cells", "micro F1 before", "after", "macro F1 before", "after"]
    return header, [
        [name, it.after.cells, it.before.micro.f1, it.after.micro.f1, it.before.macro.f1, it.after.macro.f1]
        for name, it in effect.items()
    ]


def _scores(outcomes: Sequence[Outcome]) -> Scores:
    return Scores(len(outcomes), micro(outcomes), macro(outcomes), sum(outcome.has_value for outcome in outcomes))


def overall_table(summary: Summary) -> tuple[list[str], Rows]:
    header = ["", "cells", "micro P", "micro R", "micro F1", "macro P", "macro R", "macro F1"]
    named = {"dictionary": summary.dictionary, "model": summary.model}
    named |= {f"model, {name}": scores for name, scores in summary.groups.items()}
    return header, [
        [name, it.cells, *(astuple(it.micro) + astuple(it.macro) if it.cells_with_a_value else [NO_FIGURE] * 6)]
        for name, it in named.items()
    ]


def attribute_table(summary: Summary) -> tuple[list[str], Rows]:
    header = ["attribute", "cells", "P", "R", "F1", "dictionary F1"]
    return header, [[name, *map(or_dash, astuple(score))] for name, score in summary.attributes.items()]


def remarks(summary: Summary) -> list[str]:
    absent = (
        f"It answered {summary.false_answers:,} of the {summary.absent_cells:,} cells that have no value."
        if summary.absent_cells
        else "No cell is marked as having no value, so invented values do not show in these scores."
    )
    return [absent, f"Expected calibration error: {summary.calibration_error:.3f}."]

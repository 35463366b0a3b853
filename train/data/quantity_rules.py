"""Learns a column's units, factors and rounding: each hypothesis is kept only if it beats chance."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from runtime.values.quantity_rules import QuantityRules, Rule
from train.data.quantity_evidence import Evidence, Mention, Row, Template, group_by
from train.data.quantity_format import with_format
from train.data.quantity_scores import BARE_CUES, with_scores
from train.data.support import MIN_HITS
from train.data.units import Family, Unit, readings, spell_like

_MIN_NUMERIC_SHARE = 0.3
_EXCLUSIVE_SHARE = 0.8
_MAX_HYPOTHESES = 8
_MULTIPLES = {"k": 1e3, "m": 1e6, "万": 1e4}
_MARGIN = 10
"""By what factor a number may lie outside the range of the cells."""


def learn_quantity_rules(rows: Sequence[Row]) -> QuantityRules | None:
    """None, unless the cells are numbers that the texts' quantities explain."""
    evidence = Evidence(rows)
    if len(evidence.written) < max(MIN_HITS, _MIN_NUMERIC_SHARE * sum(len(values) for _, values in rows)):
        return None
    # "2 towels" and "1 lamp" have numbers, but no form in common.
    templates = Counter(cell.template for cell in evidence.counts.elements())
    if 2 * sum(count for _, count in templates.most_common(_MAX_HYPOTHESES)) < templates.total():
        return None
    mentions = evidence.mentions()
    labels = _label_rules(evidence, mentions)
    mentions_left = [mention for mention in mentions if mention.quantity.before not in labels]
    units = _unit_rules(evidence, mentions_left)
    used = Counter(
        rule for each in mentions_left if (rule := units.get(each.quantity.unit)) and evidence.gives_cell(each, rule)
    )
    mentions_left = [mention for mention in mentions_left if mention.quantity.unit not in units]
    bare = _bare_rule(evidence, mentions_left, {1.0, *(rule.factor for rule in used)})
    if not (bare or units or labels):
        return None
    # A lone number that the span reader finds is most likely in the texts' usual unit.
    usual = max(used, key=used.__getitem__, default=next(iter(labels.values()), Rule()))
    numeric = sum(any(map(str.isdecimal, "".join(values))) for _, values in rows)
    numbers = [number for _, number in evidence.written]
    rules = QuantityRules(
        units,
        labels,
        bare or replace(usual),
        limits=(min(numbers) / _MARGIN, max(numbers) * _MARGIN),
        reads_comma=evidence.reads_comma,
        exclusive=numeric >= _EXCLUSIVE_SHARE * len(rows),
    )
    rules = with_format(evidence, mentions, rules)
    return with_scores(evidence, mentions, rules, scans_bare=bare is not None)


def _best_rule(evidence: Evidence, mentions: Sequence[Mention], factors: Iterable[float]) -> Rule | None:
    """The factor and template that explain most cells. The caller tests them against chance."""
    votes = Counter(
        (factor, template) for factor in factors for each in mentions for template in evidence.templates(each, factor)
    )
    return evidence.rule(*votes.most_common(1)[0][0]) if votes else None


def _label_rules(evidence: Evidence, mentions: Sequence[Mention]) -> dict[str, Rule]:
    """The words before a number that abbreviate what the cells have there."""
    rules = {}
    initials = {cell.template[0][:1].lower() for cell in evidence.counts} - {""}
    for word, group in group_by(mentions, lambda mention: mention.quantity.before).items():
        if word[:1] in initials and (rule := _best_rule(evidence, group, [1.0])):
            letters = iter(prefix := rule.prefix.lower())
            abbreviates = prefix[:1] == word[0] and all(letter in letters for letter in word)
            fit = evidence.fit((mention, rule) for mention in group)
            if abbreviates and (fit.supported or (2 < len(word) < len(prefix) - 1 and fit.hits == fit.rows)):
                rules[word] = rule
    return rules


def _unit_rules(evidence: Evidence, mentions: Sequence[Mention]) -> dict[str, Rule]:
    groups = group_by((mention for mention in mentions if mention.quantity.unit), lambda mention: mention.quantity.unit)
    by_family: dict[Family, list[tuple[Mention, Unit]]] = defaultdict(list)
    for spelling, group in groups.items():
        for family, unit in readings(spelling):
            by_family[family] += [(mention, unit) for mention in group]
    rules: dict[str, Rule] = {}
    tables = [_family_rules(evidence, family, members) for family, members in by_family.items()]
    for _, table in sorted(tables, key=lambda scored: -scored[0]):
        rules = table | rules
    # The library does not know "rpm", "k" or the shop's own words. A word that stands apart from the number, as in
    # "size 42 black", is a unit only if the cells name it.
    for spelling, group in groups.items():
        if spelling not in rules and (rule := _best_rule(evidence, group, [1.0, _MULTIPLES.get(spelling, 1.0)])):
            touching = sum(each.quantity.end - each.quantity.number_end == len(spelling) for each in group)
            named = rule.suffix.strip(" -").lower()[:1] == spelling[0]
            if (named or 2 * touching > len(group)) and evidence.fit((each, rule) for each in group).supported:
                rules[spelling] = rule
    return rules


def _family_rules(
    evidence: Evidence, family: Family, members: Sequence[tuple[Mention, Unit]]
) -> tuple[int, dict[str, Rule]]:
    """The hits and the rules of all the family's spellings, seen or not, if the column measures in one of its units."""
    votes: Counter[tuple[Unit, Template]] = Counter()
    for mention, unit in members:
        for target in family:
            for template in evidence.templates(mention, unit.size / target.size):
                # A number is converted only into a unit that the cell names, or into a cell with no words.
                named = readings(template[1])
                if (family, target) in named or (not named and (target is unit or not any(template))):
                    votes[target, template] += 1

    def rule(unit: Unit, target: Unit, template: Template) -> Rule:
        return evidence.rule(unit.size / target.size, template)

    targets = []
    for (target, template), _ in votes.most_common(_MAX_HYPOTHESES):
        fit = evidence.fit((mention, rule(unit, target, template)) for mention, unit in members)
        # "300 Mbps" for "300Mbps" is no accident, even if every cell has it.
        if fit.supported or (readings(template[1]) and 2 * fit.hits >= fit.rows):
            targets.append((target, template))
    if not targets:
        return 0, {}
    main, (prefix, suffix) = targets[0]
    in_cells = Counter(cell.template for cell in evidence.counts.elements())
    own = {unit: [each for each, _ in in_cells.most_common() if (family, unit) in readings(each[1])] for unit in family}
    chosen, hits = {}, Counter[Unit]()
    for unit in family:
        options = [rule(unit, unit, template) for template in own[unit][:3]] + [rule(unit, *each) for each in targets]
        seen = [mention for mention, other in members if other is unit]
        scores = [sum(evidence.gives_cell(mention, option) for mention in seen) for option in options]
        chosen[unit], hits[unit] = options[scores.index(max(scores))], max(scores)
    # Cells that name their unit keep the text's, unless some were seen to be converted.
    if readings(suffix) and all(chosen[unit].factor == 1 for unit in +hits):
        for unit in family:
            if not own[unit] and not hits[unit]:
                chosen[unit] = rule(unit, unit, (prefix, spell_like(suffix, main, unit)))
    return hits.total(), {spelling: chosen[unit] for unit in family for spelling in sorted(unit.spellings)}


def _bare_rule(evidence: Evidence, mentions: Sequence[Mention], factors: set[float]) -> Rule | None:
    """A rule for numbers with no unit, if it holds for all of them or for those with some neighbour."""
    if not (rule := _best_rule(evidence, mentions, sorted(factors))):
        return None
    groups = [mentions, *(group for cue in BARE_CUES for group in group_by(mentions, cue).values() if len(group) > 2)]
    return rule if any(evidence.fit((each, rule) for each in group).supported for group in groups) else None

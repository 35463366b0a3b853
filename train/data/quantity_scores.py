"""Counts how often each quantity rule gives the shop's cell, overall and beside each neighbouring word."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from runtime.values.quantity_rules import Context, QuantityRules, Rule
from train.data.quantity_evidence import Evidence, Mention, group_by
from train.data.support import differs, smoothed

_Cues = tuple[Callable[[Mention], str], ...]
"""What a `Context` looks up, in the order of its fields."""
_UNIT_CUES: _Cues = (lambda m: m.quantity.before, lambda m: m.quantity.after, lambda m: m.quantity.place)
BARE_CUES: _Cues = (lambda m: m.quantity.before, lambda m: m.quantity.unit, lambda m: m.quantity.place)


def with_scores(
    evidence: Evidence, mentions: Sequence[Mention], rules: QuantityRules, *, scans_bare: bool
) -> QuantityRules:
    """Count each rule's hits. The spellings of one unit share a rule, and so their counts."""
    groups: dict[Rule, list[Mention]] = defaultdict(list)
    bare, with_unit = [], []
    for mention in mentions:
        rule = rules.choose(mention.quantity)[0]
        if rule is rules.bare:
            bare.append(mention)
        else:
            groups[rule].append(mention)
            with_unit.append(mention)

    def scored(rule: Rule, group: Sequence[Mention]) -> Rule:
        fit = evidence.fit((mention, rule) for mention in group)
        hits = sum(evidence.gives_cell(mention, rule) for mention in group)
        precision = max(smoothed(hits, len(group), 0.25), 1e-4)
        return replace(rule, reliability=smoothed(fit.hits, fit.rows), precision=precision)

    done = {rule: scored(rule, groups[rule]) for rule in {*rules.units.values(), *rules.labels.values()}}
    rules = replace(
        rules,
        units={spelling: done[rule] for spelling, rule in rules.units.items()},
        labels={word: done[rule] for word, rule in rules.labels.items()},
        bare=scored(rules.bare, bare) if scans_bare else replace(rules.bare, reliability=0.5),
    )
    return replace(
        rules,
        unit_context=_context(evidence, rules, with_unit, _UNIT_CUES),
        bare_context=_context(evidence, rules, bare if scans_bare else [], BARE_CUES),
    )


def _context(evidence: Evidence, rules: QuantityRules, mentions: Sequence[Mention], cues: _Cues) -> Context:
    """The odds ratio of each neighbour with which the rules hit clearly more or less often than usual."""
    tables: list[dict[str, float]] = [{} for _ in cues]
    for table, cue in zip(tables, cues, strict=True):
        for neighbour, group in group_by(mentions, cue).items():
            trials = [(mention, rules.choose(mention.quantity)[0]) for mention in group]
            hits = sum(evidence.gives_cell(*trial) for trial in trials)
            usual = min(sum(rule.precision for _, rule in trials) / len(trials), 0.9999)
            if len(trials) > 2 and differs(hits, len(trials), usual * len(trials)):
                share = (hits + usual) / (len(trials) + 1)
                if share < usual or evidence.fit(trials).supported:
                    table[neighbour] = float(f"{share / (1 - share) * (1 - usual) / usual:.3g}")
    return Context(*tables)

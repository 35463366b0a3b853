"""Synthetic titles with their labels."""

from collections.abc import Callable
from random import Random
from string import Formatter
from typing import NamedTuple, TypeAlias

from runtime.values.labels import Label
from train.starter.knowledge import BRAND, Starter

Drawn: TypeAlias = dict[str, tuple[str, ...]]
"""The words in each slot of a pattern."""
_SEPARATORS = {", ": 10, " - ": 3, " ": 4, " | ": 1}
_BRANDED_SHARE = 0.88
_TRADE_NAME_SHARE = 0.05
_WORDED_SHARE = 0.25


class Title(NamedTuple):
    text: str
    labels: dict[str, Label]
    drawn: Drawn


def write_title(pattern: str, draw: Callable[[list[str]], Drawn], random: Random, blank_rate: float = 0) -> Title:
    """Fill a pattern's {slots} with what `draw` gives for them. The capitalised ones are attributes."""
    slots = [slot for _, slot, _, _ in Formatter().parse(pattern) if slot]
    drawn = draw(slots)
    text = pattern.format_map({slot: random.choice(["/", " and "]).join(drawn[slot]) for slot in slots})
    labels = {slot: Label.of(*drawn[slot]) for slot in slots if slot[0].isupper() and random.random() > blank_rate}
    return Title(random.choices([text, text.lower(), text.upper()], [18, 1, 1])[0], labels, drawn)


def starter_title(starter: Starter, trade: str, random: Random) -> Title:
    """A title of the trade, in a random style. It has no value but those of its labels."""
    grammar, own = starter.grammar, starter.trades[trade]
    lists = {BRAND: "brand", "item": f"{trade} items"} | {name: slot.values for name, slot in own.items()}

    def value(slot: str) -> str:
        words, chance = grammar.draw(lists[slot], random), random.random()
        if slot == BRAND and random.random() < _TRADE_NAME_SHARE:
            words = f"{words.split()[0]} {grammar.draw(lists['item'], random).split()[-1]}"
        return words.upper() if slot == BRAND and chance < 0.12 else words.lower() if chance > 0.96 else words

    title = write_title(_pattern(starter, trade, random), lambda slots: {it: (value(it),) for it in slots}, random)
    for name, slot in own.items():
        for (words,) in (title.drawn[it] for it in starter.attributes[name].within if it in title.drawn):
            if places := grammar.finder(words)(slot.values):
                start, end = max(places, key=lambda it: it[1] - it[0])
                title.labels[name] = Label.of(*title.labels.get(name, Label.of()).values, words[start:end])
    return title


def _pattern(starter: Starter, trade: str, random: Random) -> str:
    """The brand, the words before the product's noun, the noun, and the details after it."""
    grammar = starter.grammar

    def maybe(name: str, chance: float) -> list[str]:
        return [grammar.draw(name, random)] if random.random() < chance else []

    def extra(chance: float) -> list[str]:
        return maybe(f"{trade} extras", chance)

    gender, front, tail = list[str](), list[str](), list[str]()
    fullness = random.choice([0.6, 1, 1, 1.2])
    for name, slot in starter.trades[trade].items():
        if random.random() < fullness * slot.chance:
            attribute, words = starter.attributes[name], f"{{{name}}}"
            is_front = random.random() < attribute.front
            wordings = [it for it in attribute.wordings if not is_front or it.startswith("{}")]
            if wordings and random.random() < _WORDED_SHARE:
                words = grammar.expand(random.choice(wordings), random).replace("{}", words)
            if name == "Gender":
                (gender if is_front else tail).append(words if is_front or random.random() < 0.3 else f"for {words}")
            else:
                (front if is_front else tail).append(f"{name}: {words}" if random.random() < 0.01 else words)
    for part, others in ((front, maybe("puff", 0.15) + extra(0.4)), (tail, extra(0.4) + extra(0.25) + extra(0.1))):
        if random.random() < 0.3:
            random.shuffle(part)
        for words in others:
            part.insert(random.randint(0, len(part) * 2 // 3), words)
    tail += maybe("aside", 0.12)
    head = [*gender, *maybe("line", 0.6 if gender else 0.3), *front, "{item}"]
    if random.random() < _BRANDED_SHARE:
        _add_brand(head, tail, random)
    usual, pattern = random.choices(list(_SEPARATORS), list(_SEPARATORS.values()))[0], " ".join(head)
    for at, words in enumerate(tail, 1):
        separator = usual if random.random() < 0.75 else random.choice([*_SEPARATORS, ",", "-"][: 5 + (at == 1)])
        if words[0].islower() and random.random() < 0.8:
            separator = " "
        bracketed = random.random() < (0.55 if "{Pack size}" in words and at > 1 else 0.15 if at == len(tail) else 0.03)
        pattern += f" ({words})" if bracketed else separator + words
    return pattern


def _add_brand(head: list[str], tail: list[str], random: Random) -> None:
    place = random.choices(["first", "by", "last", "second"], [88, 6, 3, 3])[0]
    if place == "first":
        head.insert(0, "{Brand}" + random.choices(["", ",", " -", "®", ":", " |"], [85, 6, 5, 2, 1, 1])[0])
    elif place == "by":
        tail.insert(random.choice([0, 0, len(tail)]), "by {Brand}")
    elif place == "last":
        head[-1] += random.choice([" - {Brand}", " | {Brand}"])
    else:
        head[:0] = [random.choice(["New", "NEW", "Genuine", "Authentic", "2024"]), "{Brand}"]

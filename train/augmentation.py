"""Examples derived from the labelled ones. Erasing and filler supply the "absent" that shops rarely record."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from random import Random

from runtime.catalogue.labels import Labelled, held_attributes
from runtime.knowledge import Knowledge
from runtime.schema import Schema
from runtime.text.cleaning import WALL
from train.distractors import Distractors
from train.editing import free_standing, relabel, spellings, substitute
from train.recipe import Recipe

_SWAPPED_SHARE = 0.5
_INVENTED_SHARE = 0.6
_FILLER_ATTRIBUTES = 12
_QUANTITY = re.compile(r"[\d.,]+( ?[^\W\d]+)")
_NUMBER_FORMS = ("{fraction}", "{fraction}", "{} {fraction}", "{}-{fraction}", ".{}", "0,{}", "{},{}00", "{}.{}00")
_FRACTIONS = ("1/2", "1/2", "1/3", "2/3", "1/4", "3/4", "5/8")


class Augmenter:
    def __init__(self, catalogue: Sequence[Labelled], knowledge: Knowledge, schema: Schema) -> None:
        self._knowledge = knowledge
        self._schema = schema
        self._sentences = (files("train") / "filler.txt").read_text(encoding="utf-8").splitlines()
        self._texts = [item.document.text for item in catalogue if item.document.text]
        self._values: defaultdict[tuple[str | None, str], list[str]] = defaultdict(list)
        for item in catalogue:
            for attribute, cell in item.cells.items():
                for value in cell:
                    start, end = value.places[0]
                    self._values[item.product.category, attribute].append(item.document.text[start:end])
        self._distractors = Distractors(catalogue, knowledge, self._values)

    def vary(self, item: Labelled, recipe: Recipe, random: Random) -> list[Labelled]:
        """The product as one epoch sees it, and at times a text of filler."""
        if random.random() < recipe.swap_rate:
            item = self.swap_values(item, random)
        if random.random() < recipe.erase_rate:
            item = self.erase_value(item, random)
        if random.random() < recipe.renumber_rate:
            item = self.rewrite_number(item, random)
        if random.random() < recipe.statement_rate:
            item = self.state_value(item, random)
        if random.random() < recipe.recase_rate:
            recase = random.choice([str.lower, str.upper])
            item = self._relabel(item, recase(item.document.text), spellings(item))
        if random.random() < recipe.filler_rate:
            before, after = (" ".join(random.sample(self._sentences, random.randint(0, 2))) for _ in range(2))
            item = self._relabel(item, f"{before} {item.document.text} {after}", spellings(item))
        if random.random() < recipe.distractor_rate:
            item = self._distractors.add(item, random)
        if random.random() < recipe.junk_rate:
            return [item, self._unrelated(item, *self._distractors.junk(item, random), random)]
        if random.random() < recipe.filler_rate / 2:
            sentences = random.sample(self._sentences, random.randint(1, 5))
            return [item, self._unrelated(item, " ".join(sentences), {}, random)]
        return [item]

    def rewrite_number(self, item: Labelled, random: Random) -> Labelled:
        """Write one quantity's number in a way that the catalogue may lack, such as "1 1/2" or "0,5"."""
        values = {name: item.cells[name][0].spelling for name in free_standing(item) if len(item.cells[name]) == 1}
        if not (units := {name: match[1] for name, value in values.items() if (match := _QUANTITY.fullmatch(value))}):
            return item
        attribute = random.choice(list(units))
        form, fraction = random.choice(_NUMBER_FORMS), random.choice(_FRACTIONS)
        value = form.format(*random.choices("123456789", k=2), fraction=fraction) + units[attribute]
        return self._relabel(item, substitute(item, {attribute: value}), spellings(item) | {attribute: (value,)})

    def state_value(self, item: Labelled, random: Random) -> Labelled:
        """Move one value to the end of the text, as "Name: value"."""
        if not (attributes := [name for name in free_standing(item) if len(item.cells[name]) == 1]):
            return item
        attribute = random.choice(attributes)
        value = item.cells[attribute][0].spelling
        if random.random() < 0.5:
            # The name alone tells what this is, so it may be a value that nobody knows.
            other = random.choice(self._values[item.product.category, attribute])
            value = (value[: len(value) // 2 + 1] + other[len(other) // 2 :]).strip(" ,")
        text = substitute(item, {attribute: ""}).strip(" ,") + random.choice([" ", " ", ", ", ". ", " - ", WALL])
        return self._relabel(item, f"{text}{attribute}: {value}", spellings(item) | {attribute: (value,)})

    def swap_values(self, item: Labelled, random: Random, *, inventing: bool = False) -> Labelled:
        """Put other products' values, or invented ones, in the place of some of this one's."""
        swaps = {
            attribute: self._invent(random)
            if inventing and random.random() < _INVENTED_SHARE
            else random.choice(self._values[item.product.category, attribute])
            for attribute in free_standing(item)
            if len(item.cells[attribute]) == 1 and random.random() < _SWAPPED_SHARE
        }
        labels = spellings(item) | {attribute: (value,) for attribute, value in swaps.items()}
        return self._relabel(item, substitute(item, swaps), labels)

    def erase_value(self, item: Labelled, random: Random) -> Labelled:
        """Take one attribute's values out of the text. It is then absent, unless another known value is left."""
        if not (attributes := free_standing(item)):
            return item
        attribute = random.choice(attributes)
        erased = self._relabel(item, substitute(item, {attribute: ""}), spellings(item) | {attribute: ()})
        return item if attribute in held_attributes(erased.document, self._knowledge) else erased

    def _invent(self, random: Random) -> str:
        """A few words of any text. Only a list can tell that they are a value, so they teach trust in lists."""
        words = random.choice(self._texts).split()
        first = random.randrange(len(words))
        return " ".join(words[first : first + random.randint(1, 3)]).strip(string.punctuation) or words[first]

    def _unrelated(self, item: Labelled, text: str, labels: dict[str, tuple[str, ...]], random: Random) -> Labelled:
        """Another text in the product's category. Beside `labels`, all that it has no known value of is absent."""
        filler = self._relabel(item, text, labels)
        held = held_attributes(filler.document, self._knowledge)
        names = self._schema.attributes_of(item.product.category)
        names = tuple(random.sample(names, min(len(names), _FILLER_ATTRIBUTES)))
        return replace(filler, cells={name: () for name in names if name not in held} | filler.cells)

    def _relabel(self, item: Labelled, text: str, labels: dict[str, tuple[str, ...]]) -> Labelled:
        return relabel(item, text, labels, self._knowledge)

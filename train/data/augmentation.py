"""Examples derived from the labelled ones. Erasing and filler supply the "absent" that shops rarely record."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from random import Random

from runtime.catalogue.product import AlignedProduct
from runtime.schema import Schema
from runtime.text.cleaning import WALL
from runtime.values.alignment import attributes_in
from runtime.values.knowledge import Knowledge
from runtime.values.labels import ABSENT, Label
from train.data.distractors import Distractors
from train.data.editing import free_standing, relabel, single_values, substitute
from train.recipe import Recipe

_FILLER_ATTRIBUTES = 12
_QUANTITY = re.compile(r"[\d.,]+( ?[^\W\d]+)")
_NUMBER_FORMS = ("{fraction}", "{fraction}", "{} {fraction}", "{}-{fraction}", ".{}", "0,{}", "{},{}00", "{}.{}00")
_FRACTIONS = ("1/2", "1/2", "1/3", "2/3", "1/4", "3/4", "5/8")


class Augmenter:
    def __init__(
        self, catalogue: Sequence[AlignedProduct], knowledge: Knowledge, schema: Schema, recipe: Recipe
    ) -> None:
        self._recipe = recipe
        self._knowledge = knowledge
        self._schema = schema
        self._sentences = (files("train.data") / "filler.txt").read_text(encoding="utf-8").splitlines()
        self._texts = [item.document.text for item in catalogue if item.document.text]
        self._values: defaultdict[tuple[str | None, str], list[str]] = defaultdict(list)
        for item in catalogue:
            for attribute, label in item.labels.items():
                for start, end in (mention.places[0] for mention in label.mentions):
                    self._values[item.product.category, attribute].append(item.document.text[start:end])
        self._distractors = Distractors(catalogue, knowledge, self._values)

    def vary(self, item: AlignedProduct, random: Random) -> list[AlignedProduct]:
        """The product as one epoch sees it, and at times more examples that are derived from it."""
        recipe = self._recipe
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
            item = relabel(item, recase(item.document.text), {}, self._knowledge)
        if random.random() < recipe.filler_rate:
            before, after = (self._prose(random.randint(0, 2), random) for _ in range(2))
            item = relabel(item, f"{before} {item.document.text} {after}", {}, self._knowledge)
        examples = [item]
        # A distractor comes beside the product, not in its place, so that it takes nothing from the usual texts.
        if random.random() < recipe.distractor_rate and (misleading := self._distractors.add(item, random)) is not item:
            examples.append(misleading)
        if random.random() < recipe.junk_rate:
            examples.append(self._unrelated(item, *self._distractors.junk(item, random), random))
        elif random.random() < recipe.filler_rate:
            examples.append(self._unrelated(item, self._prose(random.randint(1, 5), random), {}, random))
        return examples

    def rewrite_number(self, item: AlignedProduct, random: Random) -> AlignedProduct:
        """Write one quantity's number in a way that the catalogue may lack, such as "1 1/2" or "0,5"."""
        values = single_values(item)
        if not (units := {name: match[1] for name, value in values.items() if (match := _QUANTITY.fullmatch(value))}):
            return item
        attribute = random.choice(list(units))
        form, fraction = random.choice(_NUMBER_FORMS), random.choice(_FRACTIONS)
        value = form.format(*random.choices("123456789", k=2), fraction=fraction) + units[attribute]
        return relabel(item, substitute(item, {attribute: value}), {attribute: Label.of(value)}, self._knowledge)

    def state_value(self, item: AlignedProduct, random: Random) -> AlignedProduct:
        """Move one value to the end of the text, as "Name: value"."""
        if not (values := single_values(item)):
            return item
        attribute, value = random.choice(list(values.items()))
        if random.random() < 0.5:
            # The name identifies the value, so the value can be a new one, spliced from two known ones.
            other = random.choice(self._values[item.product.category, attribute])
            value = (value[: len(value) // 2 + 1] + other[len(other) // 2 :]).strip(" ,")
        text = substitute(item, {attribute: ""}).strip(" ,") + random.choice([" ", " ", ", ", ". ", " - ", WALL])
        return relabel(item, f"{text}{attribute}: {value}", {attribute: Label.of(value)}, self._knowledge)

    def swap_values(self, item: AlignedProduct, random: Random, *, inventing: bool = False) -> AlignedProduct:
        """Put other products' values, or invented ones, in the place of some of this one's."""
        swaps = {
            attribute: self._invent(random)
            if inventing and random.random() < self._recipe.invented_share
            else random.choice(self._values[item.product.category, attribute])
            for attribute in single_values(item)
            if random.random() < self._recipe.swapped_share
        }
        labels = {attribute: Label.of(value) for attribute, value in swaps.items()}
        return relabel(item, substitute(item, swaps), labels, self._knowledge)

    def erase_value(self, item: AlignedProduct, random: Random) -> AlignedProduct:
        """Take one attribute's values out of the text. It is then absent, unless another known value is left."""
        if not (attributes := free_standing(item)):
            return item
        attribute = random.choice(attributes)
        erased = relabel(item, substitute(item, {attribute: ""}), {attribute: ABSENT}, self._knowledge)
        return item if attribute in attributes_in(erased.document, self._knowledge) else erased

    def _prose(self, sentences: int, random: Random) -> str:
        """Half of the time it begins inside a sentence, as a long text's windows do."""
        words = " ".join(random.sample(self._sentences, sentences)).split()
        return " ".join(words[random.randint(0, min(len(words) // 2, 6)) * (random.random() < 0.5) :])

    def _invent(self, random: Random) -> str:
        """A few words of any text. Only a list can tell that they are a value, so they teach trust in lists."""
        words = random.choice(self._texts).split()
        first = random.randrange(len(words))
        return " ".join(words[first : first + random.randint(1, 3)]).strip(string.punctuation) or words[first]

    def _unrelated(self, item: AlignedProduct, text: str, labels: dict[str, Label], random: Random) -> AlignedProduct:
        """Another text in the product's category, with `labels`. Attributes with no known value in it are absent."""
        filler = relabel(replace(item, labels={}), text, labels, self._knowledge)
        held = attributes_in(filler.document, self._knowledge)
        names = self._schema.attributes_of(item.product.category)
        names = tuple(random.sample(names, min(len(names), _FILLER_ATTRIBUTES)))
        return replace(filler, labels={name: ABSENT for name in names if name not in held} | filler.labels)

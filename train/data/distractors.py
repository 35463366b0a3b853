"""Hard negatives: derived examples whose text holds a value that is not the product's.

Few catalogues have enough labels on "not leather" or "compatible with Nike" for a network to learn from them alone.
"""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib.resources import files
from random import Random

from runtime.catalogue.product import AlignedProduct
from runtime.text.cleaning import WALL, clean
from runtime.text.span_edges import negated_phrase
from runtime.values.knowledge import Knowledge
from runtime.values.labels import ABSENT, Label
from train.data.editing import free_standing, places, relabel, single_values, substitute

_SEPARATORS = (", ", ", ", " - ", " ", ". ", WALL)
# An attribute is exempt from a wording if this share of its own labels have it, as "Sugar Free" has "free".
_EXEMPTING_SHARE = 0.02
_SAMPLE = 2000


class Distractors:
    def __init__(
        self,
        catalogue: Sequence[AlignedProduct],
        knowledge: Knowledge,
        values: Mapping[tuple[str | None, str], list[str]],
    ) -> None:
        """`values` has each label's words, by category and attribute."""
        self._wording = tomllib.loads((files("train.data") / "distractors.toml").read_text(encoding="utf-8"))
        self._knowledge = knowledge
        self._values = values
        self._attributes = defaultdict(list)
        for category, attribute in values:
            self._attributes[category].append(attribute)
        self._titles = [item.document.text.partition(WALL)[0][:150] for item in catalogue]
        sample = catalogue[:: 1 + len(catalogue) // _SAMPLE]
        self._exempt = _exempt_attributes(sample, self._wording["negations"] + self._wording["mentions"])
        self._names = _name_attributes(sample)

    def add(self, item: AlignedProduct, random: Random) -> AlignedProduct:
        """The product with one distractor of any kind, or unchanged if the kind that was drawn does not apply."""
        kinds = [self.negate, self.mention, self.cross_sell, self.rename, self.invent_name, self.aside]
        return random.choices(kinds, [7, 8, 4, 3, 3, 4])[0](item, random) or item

    def negate(self, item: AlignedProduct, random: Random) -> AlignedProduct | None:
        """Turn "Leather Boot" into "Non-Leather Boot"."""
        template = random.choice(self._wording["negations"])
        choices = {
            name: words
            for name in free_standing(item)
            if (words := _only_words(item, name)) and name not in self._exempt[template] | self._names
        }
        if not choices:
            return None
        attribute, words = random.choice(list(choices.items()))
        phrase = _phrase(template, words, random)
        text = substitute(item, {attribute: phrase})
        return self._derive(item, text, phrase, {attribute: ABSENT}, template, attribute)

    def mention(self, item: AlignedProduct, random: Random) -> AlignedProduct | None:
        """Add "also available in Red" or "not Red". At times the product's own value goes, leaving only that one."""
        template = random.choice(self._wording[random.choice(["mentions", "negations"])])
        category = item.product.category
        if not (attributes := [name for name in self._attributes[category] if name not in self._exempt[template]]):
            return None
        attribute = random.choices(attributes, [len(self._values[category, name]) for name in attributes])[0]
        words = random.choice(self._values[category, attribute])
        if attribute in self._names and template.endswith("{}") and random.random() < 0.5:
            words = " ".join(random.choice(self._titles).split()[: random.randint(2, 4)])
        phrase = _phrase(template, words, random)
        erased = {attribute: ""} if attribute in free_standing(item) and random.random() < 0.5 else {}
        text = substitute(item, erased).strip(" ,")
        text = _insert(text, phrase, _value_starts(item, text), random)
        return self._derive(item, text, phrase, dict.fromkeys(erased, ABSENT), template, attribute)

    def aside(self, item: AlignedProduct, random: Random) -> AlignedProduct | None:
        """Add a remark such as "Back in stock". Otherwise any unusual words would hide the values near them."""
        phrase, text = _phrase(random.choice(self._wording["asides"]), "", random), item.document.text
        if random.random() < 0.5:
            return self._derive(item, phrase + random.choice([": ", " - ", "! ", " | "]) + text, phrase, {})
        return self._derive(item, _insert(text, phrase, _value_starts(item, text), random), phrase, {})

    def cross_sell(self, item: AlignedProduct, random: Random) -> AlignedProduct | None:
        """Add a sentence about another product, or give that sentence alone."""
        phrase = random.choice(self._wording["cross_sells"]).format(random.choice(self._titles))
        if random.random() < 0.5:
            return self._derive(item, phrase, phrase, dict.fromkeys(item.labels, ABSENT))
        return self._derive(item, item.document.text + random.choice([". ", WALL]) + phrase, phrase, {})

    def rename(self, item: AlignedProduct, random: Random) -> AlignedProduct | None:
        """Give the product a brand such as "Silver Fox", whose first word is a value of another attribute."""
        category = item.product.category
        names = [name for name in single_values(item) if name in self._names]
        others = [name for name in self._attributes[category] if name not in self._names]
        drawn = ((name, random.choice(self._values[category, name])) for name in random.sample(others, len(others)))
        attribute, word = next((pair for pair in drawn if pair[1].isalpha() and len(pair[1]) > 2), (None, ""))
        if not names or not word:
            return None
        name = f"{word.title()} {random.choice(self._wording['name_endings'])}"
        # Without the product's own value, that word is all that could be taken for one.
        erased = {attribute: ""} if attribute in free_standing(item) and random.random() < 0.7 else {}
        text = substitute(item, {names[0]: name, **erased})
        changed = {names[0]: Label.of(name), **dict.fromkeys(erased, ABSENT)}
        return self._derive(item, text.strip(" ,"), name, changed, hard_negative=attribute)

    def invent_name(self, item: AlignedProduct, random: Random) -> AlignedProduct | None:
        """Give the product a made-up brand. Otherwise junk rows would teach that an unknown word is never one."""
        if not (names := [name for name in single_values(item) if name in self._names]):
            return None
        first, second = random.choices(self._values[item.product.category, names[0]], k=2)
        name = (first[: random.randint(2, 4)].strip() + second[-random.randint(2, 5) :].strip().lower()).strip(".&'- ")
        return self._derive(item, substitute(item, {names[0]: name}), name, {names[0]: Label.of(name)})

    def junk(self, item: AlignedProduct, random: Random) -> tuple[str, dict[str, Label]]:
        """A row that is no product, or a generic title in another language with at most the product's brand."""
        if random.random() < 0.4:
            title: str = random.choice(self._wording["junk"])
            return random.choice([title, title, title.title(), title.upper(), title.lower()]), {}
        language = random.choice(self._wording["generic_titles"])
        kept = (name for name in item.labels if name in self._names and random.random() < 0.4)
        names = {name: Label.of(*item.labels[name].values[:1]) for name in kept}
        words = [random.choice(language["nouns"]), *random.sample(language["details"], random.randint(1, 3))]
        return " ".join([*(word for own in names.values() for word in own.values), *words]), names

    def _derive(
        self,
        item: AlignedProduct,
        text: str,
        phrase: str,
        changed: dict[str, Label],
        template: str = "",
        hard_negative: str | None = None,
    ) -> AlignedProduct | None:
        """The product with this text, in which `phrase` holds no value but those of the `changed` labels."""
        derived, phrase = relabel(item, text, changed, self._knowledge), clean(phrase).text
        if (low := derived.document.text.find(phrase)) < 0:
            return None
        high, exempt = low + len(phrase), self._exempt.get(template, frozenset())
        labels = {}
        for name, label in derived.labels.items():
            kept = (
                replace(m, places=tuple(p for p in m.places if p[1] <= low or high <= p[0])) for m in label.mentions
            )
            if name not in exempt:
                labels[name] = label if name in changed else Label.mentioned(*(it for it in kept if it.places))
        return replace(derived, labels=labels, distractor=(low, high), hard_negative=hard_negative, exempt=exempt)


def _insert(text: str, phrase: str, value_starts: Sequence[int], random: Random) -> str:
    """At the end, at a comma, or just before a value, which the phrase must not hide."""
    if value_starts and random.random() < 0.35:
        at = random.choice(value_starts)
        return f"{text[:at].rstrip(' ,-')}, {phrase}, {text[at:]}"
    commas = [match.start() for match in re.finditer(", | - ", text)]
    at = random.choice([len(text), *commas[:3]])
    return text[:at] + (f" ({phrase})" if random.random() < 0.15 else random.choice(_SEPARATORS) + phrase) + text[at:]


def _value_starts(item: AlignedProduct, text: str) -> list[int]:
    """Where the product's values begin a word of this version of its text, the first word apart."""
    found = (text.find(f" {item.document.text[slice(*places(item, name)[0])]}") for name in free_standing(item))
    return [at + 1 for at in found if at > 0]


def _phrase(template: str, words: str, random: Random) -> str:
    if random.random() < 0.5:
        return template.title().replace("'T", "'t").format(words)
    return template.format(words.lower() if random.random() < 0.4 else words)


def _only_words(item: AlignedProduct, attribute: str) -> str | None:
    """The attribute's value, if it stands once and has no digit."""
    first, *others = places(item, attribute)
    words = item.document.text[slice(*first)]
    return None if others or any(map(str.isdecimal, words)) else words


def _exempt_attributes(catalogue: Sequence[AlignedProduct], templates: Sequence[str]) -> dict[str, frozenset[str]]:
    """For each wording, the attributes whose own labels hold it or follow it, as "Compatible model" may."""
    labels = defaultdict(list)
    for item in catalogue:
        for attribute, label in item.labels.items():
            for start, end in (mention.places[0] for mention in label.mentions):
                before = item.document.key(max(start - 30, 0), start)
                whole = negated_phrase(item.document.text, start, end) or (start, end)
                labels[attribute].append((f" {before}", f" {item.document.key(*whole)} "))
    exempt = {}
    for template in templates:
        cue, leads = " " + template.replace("{}", "").strip(" -"), template.endswith("{}")
        exempt[template] = frozenset(
            attribute
            for attribute, own in labels.items()
            if sum(f"{cue} " in key or (leads and before.endswith(cue)) for before, key in own)
            >= _EXEMPTING_SHARE * len(own)
        )
    return exempt


def _name_attributes(catalogue: Sequence[AlignedProduct]) -> frozenset[str]:
    """The attributes whose values mostly open the text, as a brand does."""
    labels = [(name, places(it, name)[0][0]) for it in catalogue for name in it.labels if it.labels[name].has_value]
    counts, leading = Counter(name for name, _ in labels), Counter(name for name, start in labels if not start)
    return frozenset(name for name, count in leading.items() if 2 * count > counts[name])

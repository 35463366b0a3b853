"""Learns a column's convention from its cells, and finds the words behind a cell that is not a copy of them."""

import random
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

from msgspec.structs import replace

from runtime.text.cleaning import clean
from runtime.text.document import Document, value_key
from runtime.values.conventions import DIGIT_CODE, Convention, Slice
from runtime.values.knowledge import MAX_VALUE_CHARACTERS
from runtime.values.labels import Label
from runtime.values.loose_matching import LooseMatcher, loose_key, searchable_key
from runtime.values.quantities import find_quantities
from train.data.aliases import learn_aliases
from train.data.quantity_evidence import Row
from train.data.quantity_rules import learn_quantity_rules
from train.data.spelling import Example, learn_spelling
from train.data.support import smoothed

Aliases = Mapping[str, Mapping[str, Sequence[str]]]
"""Attribute to value to its aliases."""
_MAX_ROWS = 20_000
_MAX_QUANTITY_ROWS = 2_000
_MAX_KNOWN = 50_000
_MIN_SLICE_HITS = 3
_MIN_SLICE_DIGITS = 3
_MIN_BARE_RELIABILITY = 0.3


def learn_conventions(
    rows: Iterable[tuple[Document, Mapping[str, Label]]], aliases: Aliases, names: Container[str]
) -> dict[str, Convention]:
    """The conventions of these attributes. The user's aliases overrule learned ones."""
    columns = defaultdict(list)
    for document, labels in rows:
        for name, label in labels.items():
            if label.has_value and name in names:
                columns[name].append((document, label.values))
    conventions = {}
    for name, column in columns.items():
        learned = learn_convention(column)
        given = {value_key(alias): value for value, own in aliases.get(name, {}).items() for alias in own}
        reliability = {key: share for key, share in learned.alias_reliability.items() if key not in given}
        conventions[name] = replace(learned, aliases=learned.aliases | given, alias_reliability=reliability)
    return conventions


def learn_convention(rows: Sequence[Row]) -> Convention:
    """One column's convention, from each product's text and the values of its cell. Blank cells are skipped."""
    filled = [(document, kept) for document, values in rows if (kept := [each for each in values if _is_value(each)])]
    if not filled:
        return Convention()
    counts = Counter(value for _, values in filled for value in values)
    known = defaultdict(list)
    for value, _ in counts.most_common(_MAX_KNOWN):
        if key := searchable_key(value):
            known[key].append(value)
    sample = random.Random(0).sample(filled, min(len(filled), _MAX_ROWS))
    examples, missing = [], []
    for document, values in sample:
        for value in values:
            if places := _loose_places(document, value):
                examples.append(Example(value, tuple(dict.fromkeys(document.text[a:b] for a, b in places))))
            else:
                missing.append((document, value))
    convention = Convention(
        known={key: tuple(spellings) for key, spellings in known.items()},
        spelling=learn_spelling(examples, list(counts)),
        quantities=learn_quantity_rules(sample[:_MAX_QUANTITY_ROWS]),
        slices=_learn_slices(sample),
    )
    missing = [(document, value) for document, value in missing if not _quantity_places(document, value, convention)]
    aliases = learn_aliases(sample, missing, frozenset(known))
    convention = replace(
        convention,
        aliases={key: value for key, (value, _) in aliases.items()},
        alias_reliability={key: reliability for key, (_, reliability) in aliases.items()},
    )
    return _with_known_reliability(convention, examples, counts)


def align(document: Document, value: str, convention: Convention) -> list[tuple[int, int]]:
    """The (start, end) of each place in the document's text that converts to one value of a cell.

    Literal places are among them, except for a short number that no rule of the column speaks for.
    """
    key, text = loose_key(clean(value).text), document.text
    places = _quantity_places(document, value, convention) or _loose_places(document, value)
    if convention.aliases:
        places += [(a, b) for a, b, alias, _ in convention.find_aliases(document) if loose_key(alias) == key]
    kept: list[tuple[int, int]] = []
    for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
        if (not kept or start >= kept[-1][1]) and document.is_edge(start) and document.is_edge(end):
            best = convention.convert(text[start:end])[0].value
            if best == value or loose_key(best) == key:
                kept.append((start, end))
    return kept


def _is_value(value: str) -> bool:
    return bool(value.strip()) and len(value) <= MAX_VALUE_CHARACTERS


def _loose_places(document: Document, value: str) -> list[tuple[int, int]]:
    if not (key := searchable_key(value)):
        return []
    text, places = document.text, []
    for start, end, *_ in LooseMatcher({key: True}).find(document):
        # The match has only the words of "Yahoo!" or "(new)", and a literal place has their punctuation too.
        literal = text.find(value, max(0, start - 2), end + 2)
        covers = 0 <= literal <= start and literal + len(value) >= end
        places.append((literal, literal + len(value)) if covers else (start, end))
    return places


def _quantity_places(document: Document, value: str, convention: Convention) -> list[tuple[int, int]]:
    if not (convention.quantities or convention.slices):
        return []
    text = document.text
    quantities = find_quantities(text, document.boundaries)
    candidates = convention.scan(document, quantities)
    matching = [each for each in candidates if each.value == value]
    # A short number with no unit needs a neighbour that speaks for it.
    floor = max((each.reliability for each in matching), default=0) / 2
    places = [
        (start, end)
        for start, end, _, reliability in matching
        if reliability >= floor
        and (reliability >= _MIN_BARE_RELIABILITY or len(value) > 2 or not text[start:end].isdecimal())
    ]
    if not places and (count := len(find_quantities(value))) > 1:
        # "20/40GB" is one value. Its conversion is checked like that of every other place.
        places = [(first.start, last.end) for first, last in zip(candidates, candidates[count - 1 :], strict=False)]
        places = [(a, b) for a, b in places if a < b and convention.convert(text[a:b])[0].value == value]
    return places


def _learn_slices(rows: Sequence[Row]) -> dict[int, Slice]:
    votes, trials = Counter[tuple[int, int, int]](), Counter[int]()
    for document, values in rows:
        if digits := [value for value in values if value.isdecimal() and len(value) >= _MIN_SLICE_DIGITS]:
            codes = DIGIT_CODE.findall(document.text)
            trials.update({len(code) for code in codes})
            found = {
                (len(code), at, at + len(value))
                for code in codes
                for value in digits
                for at in range(len(code))
                if code.startswith(value, at)
            }
            votes.update(sorted(found))
    best = {size: (start, end, hits) for (size, start, end), hits in reversed(votes.most_common())}
    return {
        size: Slice(start, end, smoothed(hits, trials[size]))
        for size, (start, end, hits) in best.items()
        if hits >= max(_MIN_SLICE_HITS, trials[size] / 2) and end - start < size
    }


def _with_known_reliability(convention: Convention, examples: Sequence[Example], counts: Counter[str]) -> Convention:
    """Compare the column's earlier spelling with the text's, leaving each example's own cell out."""
    trials = known_hits = respelled_hits = 0
    for value, phrases in examples:
        spellings = convention.known.get(searchable_key(value), ())
        others = {each: left for each in spellings if (left := counts[each] - (each == value))}
        if others:
            same = [each for each in others if each.casefold() in map(str.casefold, phrases)]
            trials += 1
            known_hits += max(same or others, key=others.__getitem__) == value
            respelled_hits += value in map(convention.spelling.apply, phrases)
    copies = sum(value in phrases for value, phrases in examples) >= 0.98 * len(examples)
    # Where every cell is a copy, agreeing with earlier cells shows little, unless the column is a short list.
    short_list = 5 * len(convention.known) <= counts.total()
    prefers_known = known_hits > respelled_hits or (known_hits == respelled_hits and (short_list or not copies))
    return replace(convention, known_reliability=smoothed(known_hits, trials), prefers_known=prefers_known)

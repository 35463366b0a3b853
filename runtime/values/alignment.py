"""Aligning labels with the text: where each value stands, and what it means when it is not there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from runtime._matcher import Matcher
from runtime.text.document import Document, value_key
from runtime.text.inflection import inflections
from runtime.values.knowledge import MAX_VALUE_CHARACTERS, Knowledge
from runtime.values.labels import Label, Mention


def label_keys(values: Sequence[str]) -> dict[str, str]:
    """The values that could be spans, by key."""
    keyed = [(value_key(value), value) for value in reversed(values) if len(value) <= MAX_VALUE_CHARACTERS]
    return {key: value for key, value in reversed(keyed) if key}


def align_labels(labels: Mapping[str, Label], document: Document, knowledge: Knowledge) -> dict[str, Label]:
    """The labels as they hold for the text alone. Unknown ones are left out.

    A value that is not in the text counts as absent, unless the text holds another known value of the attribute.
    Then nobody can tell which is wrong, and the label is unknown.
    """
    present = attributes_in(document, knowledge)
    return {
        name: Label.mentioned(*mentions)
        for name, mentions in find_mentions(labels, document).items()
        if mentions or not labels[name].has_value or name not in present
    }


def find_mentions(labels: Mapping[str, Label], document: Document) -> dict[str, tuple[Mention, ...]]:
    """Of each known label, the values that are in the text."""
    keys = {attribute: label_keys(label.values) for attribute, label in labels.items() if label.is_known}
    forms = {key: [key, *inflections(key)] for spellings in keys.values() for key in spellings}
    matcher = Matcher({form: True for choices in forms.values() for form in choices})
    places = defaultdict(list)
    for start, end, key, _ in matcher.find(document.text, document.boundaries, 0, len(document.text)):
        places[key].append((start, end))
    found = {}
    for attribute, spellings in keys.items():
        present = {next((form for form in forms[key] if form in places), ""): spellings[key] for key in spellings}
        found[attribute] = tuple(Mention(value, form, tuple(places[form])) for form, value in present.items() if form)
    return found


def attributes_in(document: Document, knowledge: Knowledge) -> set[str]:
    """The attributes that have a known value in the text."""
    return {attribute for *_, by_attribute in knowledge.find_values(document) for attribute in by_attribute}

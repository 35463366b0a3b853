"""Texts for the page to offer. A model keeps none of its training texts, so they are made of its values."""

from runtime.model.assets import Assets

_EXAMPLES = 3
_VALUES_EACH = 4
_MAX_VALUE_CHARACTERS = 40


def example_texts(assets: Assets) -> list[str]:
    """Each has common values of the fullest attributes of one category."""
    knowledge, schema = assets.knowledge, assets.schema
    groups = list(dict.fromkeys(schema.categories.values())) or [schema.attributes]
    texts = []
    for number in range(_EXAMPLES):
        names = sorted(groups[number % len(groups)], key=knowledge.examples, reverse=True)
        ranked = (knowledge.most_frequent(name, _EXAMPLES) for name in names[: 4 * _VALUES_EACH])
        values = [own[number % len(own)].spelling for own in ranked if own]
        # A bare number says nothing without the words around it.
        usable = [value for value in values if len(value) <= _MAX_VALUE_CHARACTERS and any(map(str.isalpha, value))]
        texts.append(", ".join(usable[:_VALUES_EACH]))
    return list(dict.fromkeys(filter(None, texts)))

"""What training found in the data."""

from collections import Counter, defaultdict

from runtime.model.profile import unchecked_notice
from runtime.tabulating import Rows, counted, format_table
from train.data.dataset import Dataset

_MAX_ROWS = 200


def summarise(dataset: Dataset) -> str:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, str] = {}
    for item in dataset.own:
        for attribute, label in item.product.labels.items():
            words = item.label(attribute).values
            if not label.has_value:
                counts[attribute]["absent"] += 1
            elif not words:
                counts[attribute]["not in text"] += 1
            elif set(words) <= set(label.values):
                counts[attribute]["copied"] += 1
            else:
                counts[attribute]["converted"] += 1
                examples.setdefault(attribute, f"{words[0]!r:.30} as {label.values[0]!r:.30}")
    total = sum(counts.values(), Counter())
    ranked = sorted(counts, key=lambda attribute: counts[attribute]["absent"] - counts[attribute].total())
    states = ("copied", "converted", "not in text", "absent")
    copied, converted, not_in_text, absent = (counted(total[it], "is", "are") for it in states)
    rows: Rows = [[name, *(counts[name][it] for it in states), examples.get(name, "")] for name in ranked[:_MAX_ROWS]]
    lines = [
        f"{counted(len(dataset.own), 'product')}, {counted(len(dataset.schema.categories), 'category', 'categories')}, "
        f"{counted(len(counts), 'attribute')}.",
        f"Of the filled cells, {copied} copied from the text, {converted} converted from it, and {not_in_text} not "
        f"in it. {absent} marked absent.",
        f"{counted(len(dataset.train), 'product')} to train on and {len(dataset.dev):,} held out as the dev set.",
        *(["", format_table(["attribute", *states, "converted, such as"], rows)] if rows else []),
    ]
    if len(ranked) > _MAX_ROWS:
        lines.append(f"… and {counted(len(ranked) - _MAX_ROWS, 'rarer attribute')}.")
    if not dataset.tunes_encoder:
        lines.append("Too few cells are in their texts to tune an encoder, so only known values will be found.")
    if dataset.starter:
        names, count = ", ".join(dataset.starter.schema.attributes), len(dataset.starter.train)
        lines.append(f"Starter knowledge adds {count:,} examples for the attributes with few labels: {names}.")
        if dataset.starter.dev and not dataset.has_enough_spans:
            lines.append("The dev F1 will be that of synthetic titles. On yours it will be lower.")
    if dataset.unchecked:
        lines.append(unchecked_notice(dataset.unchecked))
    return "\n".join(lines)

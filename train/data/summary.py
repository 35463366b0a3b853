"""What training found in the data."""

from collections import Counter, defaultdict

from runtime.tabulating import Rows, format_table
from train.data.dataset import Dataset

_MAX_ROWS = 200


def summarise(dataset: Dataset) -> str:
    items = dataset.train if dataset.dev_was_given else dataset.train + dataset.dev
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    examples: dict[str, str] = {}
    for item in items:
        for attribute, label in item.product.labels.items():
            state = "usable" if item.label(attribute).has_value else "not in text" if label.has_value else "absent"
            counts[attribute][state] += 1
            if state == "not in text":
                examples.setdefault(attribute, label.values[0])
    total = sum(counts.values(), Counter())
    ranked = sorted(counts, key=lambda attribute: -counts[attribute]["usable"])
    states = ("usable", "absent", "not in text")
    rows: Rows = [
        [
            name,
            *(counts[name][state] for state in states),
            f"{examples[name]!r:.40}" if name in examples else "",
        ]
        for name in ranked[:_MAX_ROWS]
    ]
    lines = [
        f"{len(items):,} products, {len(dataset.schema.categories):,} categories, {len(counts):,} attributes.",
        f"{total['usable']:,} usable labels, {total['absent']:,} marked absent, and {total['not in text']:,} "
        "whose value is not in the text.",
        f"{len(dataset.train):,} products to train on and {len(dataset.dev):,} held out as the dev set.",
        "",
        format_table(["attribute", *states, "such as"], rows),
    ]
    if len(ranked) > _MAX_ROWS:
        lines.append(f"… and {len(ranked) - _MAX_ROWS:,} rarer attributes.")
    return "\n".join(lines)

"""The public data sets as products, and the protocols that they are scored by."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.product import Product, merge_products, schema_of
from runtime.catalogue.reading import read_catalogue
from runtime.evaluation.scoring import Outcome, judge
from runtime.values.labels import ABSENT, Label

SETS = ("oa-mine", "ae-110k", "wdc-pave")
VALIDATE_HELP = "score a held-out quarter of the training file, and leave the test file unread"


def read_set(data: Path, name: str, split: str) -> list[Product]:
    """The products of one file, with only the labels that it has."""
    return [_product(row) for row in _rows(data / name / f"{split}.jsonl")]


def read_training(data: Path, name: str, validate: bool = False) -> list[Product]:
    """The labels of `oa-mine` are close to complete, so there a missing one is absent."""
    products = read_set(data, name, "train")
    products = hold_out(products)[0] if validate else products
    return with_nulls(products) if name == "oa-mine" else products


def read_test(data: Path, name: str, validate: bool = False) -> list[Product]:
    return hold_out(read_set(data, name, "train"))[1] if validate else read_set(data, name, "test")


def hold_out(products: Sequence[Product]) -> tuple[list[Product], list[Product]]:
    """For --validate: three quarters to train on, and a quarter to score. The texts decide, not the rows' order."""
    shuffled = Random(0).sample(sorted(products, key=lambda product: str(product.text)), len(products))
    return shuffled[: 3 * len(products) // 4], shuffled[3 * len(products) // 4 :]


def split_triples(path: Path, share: float = 1) -> tuple[list[Product], list[Product], list[Product]]:
    """A share of the titles of the AliExpress triples, cleaned and without repeats, as train, dev and test, 7:1:2."""
    rows = read_catalogue(path, ColumnChoice()).products
    products = [product for product in merge_products(rows, schema_of(rows)) if product.labels]
    products = Random(0).sample(products, round(share * len(products)))
    tenth = len(products) // 10
    return products[: 7 * tenth], products[7 * tenth : 8 * tenth], products[8 * tenth :]


def with_nulls(products: Sequence[Product], like: Sequence[Product] = ()) -> list[Product]:
    """The full schema: each attribute of the category that has no label is absent."""
    schema = schema_of([*like, *products])
    return [replace(p, labels=dict.fromkeys(schema.attributes_of(p.category), ABSENT) | p.labels) for p in products]


def blank_out(products: Sequence[Product], share: float, seed: int) -> list[Product]:
    """What a shop has: no nulls, and a share of the values missing at random."""
    random = Random(seed)
    return [
        replace(p, labels={a: v for a, v in p.labels.items() if v.has_value and random.random() >= share})
        for p in products
    ]


def listed_values(products: Iterable[Product]) -> dict[str, list[str]]:
    """Each attribute's values, for `with_values`."""
    lists = defaultdict(list)
    for product in products:
        for attribute, label in product.labels.items():
            lists[attribute] += label.values
    return dict(lists)


def scored_only(data: Path, name: str, products: Sequence[Product]) -> list[Product]:
    """`wdc-pave` is scored on some of its attributes only."""
    if name != "wdc-pave":
        return list(products)
    scored = json.loads((data / name / "scored-attributes.json").read_bytes())
    return [replace(p, labels={a: v for a, v in p.labels.items() if a in scored[p.category]}) for p in products]


def read_gpt4(data: Path, name: str) -> list[dict[str, str | None]]:
    """The published GPT-4 predictions for the test file, in its order."""
    rows = _rows(data / name / "gpt4-test-predictions.jsonl")
    return [{a: None if v == "n/a" else v for a, v in (row["prediction"] or {}).items()} for row in rows]


def judge_all(products: Sequence[Product], predictions: Sequence[Mapping[str, str | None]]) -> list[Outcome]:
    """An outcome for each label, by exact, case-sensitive match."""
    return [
        judge(attribute, gold.values)
        if (answer := answers.get(attribute)) is None
        else judge(attribute, gold.values, answer)
        for product, answers in zip(products, predictions, strict=True)
        for attribute, gold in product.labels.items()
    ]


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def _product(row: dict[str, Any]) -> Product:
    text = row["input"] if "input" in row else {"title": row["input_title"], "description": row["input_description"]}
    labels = {
        attribute: ABSENT if next(iter(values)) == "n/a" else Label.of(*map(str.strip, values))
        for attribute, values in row["target_scores"].items()
    }
    return Product(text, row["category"], labels)

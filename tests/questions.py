"""Invented questions that a tiny encoder can learn, and a tiny real parser."""

import json
from random import Random

import spacy
from spacy.training import Example

from export.demo.sample import sample_products

ASKED = {"Brand": "brand?", "Color": "color?", "Weight": "weight?"}


def squad_json(count, seed=0, unanswerable=True):
    paragraphs = []
    for number, product in enumerate(sample_products(count, seed=seed)):
        qas = []
        for attribute, question in ASKED.items():
            values = [value for value in product.label(attribute).values if value in product.text]
            answers = [{"text": value, "answer_start": product.text.index(value)} for value in values[:1]]
            other_kind = (attribute == "Weight") != (product.category == "Coffee & Tea") and attribute != "Brand"
            if answers or (unanswerable and other_kind and attribute not in product.labels):
                qas.append({"id": f"{number}{attribute}", "question": question, "answers": answers})
        paragraphs.append({"context": product.text, "qas": qas})
    return json.dumps({"version": "v2.0", "data": [{"title": "Shop", "paragraphs": paragraphs}]})


def save_parser(folder):
    """Its weights are random, so its trees are arbitrary, but they are trees."""
    spacy.util.fix_random_seed(0)
    pipeline, random = spacy.blank("en"), Random(0)
    pipeline.add_pipe("parser", config={"min_action_freq": 1})
    gold = {"heads": [1, 1, 3, 1], "deps": ["nsubj", "ROOT", "amod", "dobj"]}
    examples = [Example.from_dict(pipeline.make_doc(" ".join(random.sample("abcdefg", 4))), gold) for _ in range(3)]
    pipeline.initialize(lambda: examples)
    pipeline.update(examples)
    pipeline.to_disk(folder)
    return folder

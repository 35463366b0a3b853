"""The models that the peers run on products. A step that an earlier call finished is not done again."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from benchmarks.peers.launching import run_peer
from benchmarks.running import command
from runtime.catalogue.product import Product

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def plain_text(product: Product) -> str:
    return product.text if isinstance(product.text, str) else "\n".join(filter(None, product.text.values()))


def tagged_spans(product: Product) -> list[tuple[int, int, str]]:
    """Where its values stand, as whole words if they ever do. A tagger needs them apart, so the longest win."""
    text, found = plain_text(product), []
    for name, label in product.labels.items():
        for value in map(re.escape, label.values):
            matches = list(re.finditer(rf"(?<!\w){value}(?!\w)", text)) or list(re.finditer(value, text))[:1]
            found += [(*match.span(), name) for match in matches]
    spans: list[tuple[int, int, str]] = []
    for start, end, name in sorted(found, key=lambda span: span[0] - span[1]):
        if all(end <= first or last <= start for first, last, _ in spans):
            spans.append((start, end, name))
    return sorted(spans)


def spacy_model(products: Sequence[Product], folder: Path) -> Path:
    if not (folder / "model").exists():
        run_peer("spacy_ner:train", _examples(products), folder / "model")
    return folder / "model"


def bio_model(products: Sequence[Product], folder: Path) -> Path:
    if not (folder / "transformers" / "tokenizer.json").exists():
        run_peer("bio_tagger:train", ENCODER, _examples(products), folder / "transformers")
    return optimum_model(folder / "transformers", folder, "token-classification")


def optimum_model(model: Path | str, folder: Path, task: str = "question-answering") -> Path:
    if not (folder / "int8" / "tokenizer.json").exists():
        run_peer("optimum_int8:build", task, model, folder)
    return folder / "int8"


def question_model(products: Sequence[Product], folder: Path) -> Path:
    """MiniLM-L6 as plain BERT-QA, with each attribute's name as the question."""
    if not (folder / "checkpoint").exists():
        rows = (
            {"question": name, "context": plain_text(product), "answers": list(label.values[:1])}
            for product in products
            for name, label in product.labels.items()
        )
        (folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        command("ave-train", folder / "train.jsonl", "--out", folder / "checkpoint", "--no-dt-loss")
    if not (folder / "transformers" / "tokenizer.json").exists():
        from train.checkpoint import Checkpoint

        graph = Checkpoint.load(folder / "checkpoint").network.graphs["pair"]
        model = _untrained(ENCODER)
        model.base_model.load_state_dict(graph.encoder.state_dict())
        model.qa_outputs.load_state_dict({name: weight[:2] for name, weight in graph.logits.state_dict().items()})
        _save(model, ENCODER, folder / "transformers")
    return folder / "transformers"


def untrained_question_model(encoder: str, folder: Path) -> Path:
    """For timing alone."""
    if not (folder / "transformers" / "tokenizer.json").exists():
        _save(_untrained(encoder), encoder, folder / "transformers")
    return folder / "transformers"


def _examples(products: Sequence[Product]) -> list[tuple[str, list[tuple[int, int, str]]]]:
    return [(plain_text(product), tagged_spans(product)) for product in products]


def _untrained(encoder: str):
    from transformers import AutoModelForQuestionAnswering

    return AutoModelForQuestionAnswering.from_pretrained(encoder)


def _save(model, encoder: str, folder: Path) -> None:
    from transformers import AutoTokenizer

    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)

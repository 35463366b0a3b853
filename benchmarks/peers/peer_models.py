"""The Hugging Face QA models that the peers run on products."""

import json
from pathlib import Path

from benchmarks.public_sets import read_training
from benchmarks.running import command


def trained_peer(data: Path, folder: Path) -> Path:
    """MiniLM-L6 as plain BERT-QA on `oa-mine`, with each attribute's name as the question."""
    if not (folder / "checkpoint").exists():
        rows = (
            {"question": name, "context": product.text, "answers": list(label.values[:1])}
            for product in read_training(data, "oa-mine")
            for name, label in product.labels.items()
        )
        (folder / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        command("ave-train", folder / "train.jsonl", "--out", folder / "checkpoint", "--no-dt-loss")
    if not (folder / "transformers" / "tokenizer.json").exists():
        from train.checkpoint import Checkpoint
        from train.recipe import PRESETS

        graph = Checkpoint.load(folder / "checkpoint").network.graphs["pair"]
        model = _untrained(PRESETS["fast"].encoder)
        model.base_model.load_state_dict(graph.encoder.state_dict())
        model.qa_outputs.load_state_dict({name: weight[:2] for name, weight in graph.logits.state_dict().items()})
        _save(model, PRESETS["fast"].encoder, folder / "transformers")
    return folder / "transformers"


def untrained_peer(encoder: str, folder: Path) -> Path:
    """For timing alone."""
    if not (folder / "transformers" / "tokenizer.json").exists():
        _save(_untrained(encoder), encoder, folder / "transformers")
    return folder / "transformers"


def _untrained(encoder: str):
    from transformers import AutoModelForQuestionAnswering

    return AutoModelForQuestionAnswering.from_pretrained(encoder)


def _save(model, encoder: str, folder: Path) -> None:
    from transformers import AutoTokenizer

    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(encoder).save_pretrained(folder)

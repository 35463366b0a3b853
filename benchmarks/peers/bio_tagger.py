"""An encoder as a BIO tagger, in the transformers pipeline on Optimum's optimised int8 model."""

import tempfile
from statistics import fmean
from typing import Any

import torch
import transformers

from benchmarks.peers.measuring import Peer, Predict
from benchmarks.peers.optimum_int8 import int8_pipeline

_EPOCHS, _BATCH_TOKENS = 15, 480
_LEARNING_RATE, _HEAD_LEARNING_RATE = 1.5e-4, 2e-3
_STRIDE = 64
_IGNORED = -100


def train(encoder: str, examples: list[Any], out: str) -> None:
    """Each example is (text, [(start, end, attribute)]). The batches and the learning rates are ave-train's."""
    names = sorted({name for _, spans in examples for _, _, name in spans})
    tags = ["O", *(f"{part}-{name}" for name in names for part in "BI")]
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    rows = [row for text, spans in examples for row in _tagged(tokenizer, text, spans, tags)]
    transformers.set_seed(0)
    model = transformers.AutoModelForTokenClassification.from_pretrained(encoder, id2label=dict(enumerate(tags)))
    groups = [
        {"params": model.base_model.parameters(), "lr": _LEARNING_RATE},
        {"params": model.classifier.parameters(), "lr": _HEAD_LEARNING_RATE},
    ]
    with tempfile.TemporaryDirectory() as folder:
        settings = transformers.TrainingArguments(
            folder,
            num_train_epochs=_EPOCHS,
            per_device_train_batch_size=round(_BATCH_TOKENS / fmean(len(row["labels"]) for row in rows)),
            warmup_ratio=0.1,
            group_by_length=True,
            use_cpu=True,
            bf16=torch.cpu._is_avx512_bf16_supported(),
            save_strategy="no",
            report_to="none",
        )
        collator = transformers.DataCollatorForTokenClassification(tokenizer)
        optimiser = torch.optim.AdamW(groups, fused=True)
        transformers.Trainer(model, settings, collator, rows, optimizers=(optimiser, None)).train()
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)


def _tagged(tokenizer: Any, text: str, spans: list[Any], tags: list[str]) -> list[dict[str, list[int]]]:
    """The text's windows, with a tag for each token."""

    def tag(first: int, last: int) -> int:
        for start, end, name in spans:
            if first < end and start < last:
                return tags.index(f"{'B' if first <= start else 'I'}-{name}")
        return 0 if last else _IGNORED

    windows = tokenizer(text, truncation=True, stride=_STRIDE, return_overflowing_tokens=True).encodings
    return [{"input_ids": window.ids, "labels": [tag(*offsets) for offsets in window.offsets]} for window in windows]


class BioTagger(Peer):
    """Each item is a text."""

    def load(self, threads: int) -> Predict:
        tag = int8_pipeline("token-classification", self.model, threads, aggregation_strategy="first", stride=_STRIDE)

        def predict(texts: Any, batch_size: int) -> list[dict[str, str]]:
            # The best entity of each attribute comes last, and so stays.
            return [
                {it["entity_group"]: text[it["start"] : it["end"]] for it in sorted(found, key=lambda it: it["score"])}
                for text, found in zip(texts, tag(list(texts), batch_size=batch_size), strict=True)
            ]

        return predict

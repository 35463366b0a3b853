"""spaCy's entity recogniser, with the network that `spacy init config` gives."""

from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import spacy
from thinc.api import NumpyOps, set_current_ops
from threadpoolctl import threadpool_limits

from benchmarks.peers.measuring import Peer, Predict, seconds_of

# On held-out products of oa-mine, this dropout and averaged weights gain 2 F1 over the defaults.
_MAX_EPOCHS, _DROPOUT = 40, 0.3


def use_fastest_products() -> None:
    """spaCy's own BLIS has only plain C for processors that are newer than it, and NumPy's BLAS is faster there."""
    threadpool_limits(1)
    tokens, weights = np.ones((1000, 288), np.float32), np.ones((288, 288), np.float32)

    def seconds(ops: NumpyOps) -> float:
        return min(seconds_of(ops.gemm, tokens, weights) for _ in range(5))

    set_current_ops(min(NumpyOps(use_blis=True), NumpyOps(use_blis=False), key=seconds))


def train(examples: list[Any], out: str) -> None:
    """Each example is (text, [(start, end, attribute)]). A tenth of them choose the best epoch."""
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train
    from spacy.tokens import DocBin
    from spacy.util import filter_spans

    use_fastest_products()
    documents = []
    for document, spans in spacy.blank("en").pipe(Random(0).sample(examples, len(examples)), as_tuples=True):
        document.ents = filter_spans(document.char_span(*span, alignment_mode="expand") for span in spans)
        documents.append(document)
    folder, tenth = Path(out).parent, len(documents) // 10
    settings: dict[str, Any] = {
        "training.max_epochs": _MAX_EPOCHS,
        "training.dropout": _DROPOUT,
        "training.optimizer.use_averages": True,
    }
    for name, part in (("dev", documents[:tenth]), ("train", documents[tenth:])):
        DocBin(docs=part).to_disk(path := folder / f"{name}.spacy")
        settings[f"paths.{name}"] = str(path)
    init_config(lang="en", pipeline=["ner"], optimize="efficiency").to_disk(folder / "config.cfg")
    train(folder / "config.cfg", folder, overrides=settings)
    (folder / "model-best").rename(out)


class SpacyNer(Peer):
    """Each item is a text."""

    batch_sizes = (16, 64, 256)
    has_threads = False

    def load(self, threads: int) -> Predict:
        use_fastest_products()
        recogniser = spacy.load(self.model)

        def predict(texts: Any, batch_size: int) -> list[dict[str, str]]:
            # Entities have no scores, so the first of each attribute is its answer.
            documents = recogniser.pipe(texts, batch_size=batch_size)
            return [{entity.label_: entity.text for entity in reversed(document.ents)} for document in documents]

        return predict

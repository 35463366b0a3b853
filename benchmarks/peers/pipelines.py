"""The transformers question-answering pipeline, on PyTorch or on Optimum's optimised int8 model."""

from typing import Any

import torch
from transformers import pipeline

from benchmarks.peers.measuring import Peer, Predict

_TASK = "question-answering"


class QuestionPipeline(Peer):
    """Each item is (context, questions), and its answers are by question."""

    def __init__(self, model: str, cores: int, kind: str, abstains: bool = True) -> None:
        """`kind` is "optimum", or PyTorch's device."""
        self._kind, self._abstains = kind, abstains
        if kind == "cuda":
            self.batch_sizes, cores = (32, 256), 1
        super().__init__(model, cores)

    def load(self, threads: int) -> Predict:
        if self._kind == "optimum":
            from benchmarks.peers.optimum_int8 import int8_pipeline

            answer = int8_pipeline(_TASK, self.model, threads)
        else:
            torch.set_num_threads(threads)
            dtype = torch.float16 if self._kind == "cuda" else torch.float32
            answer = pipeline(_TASK, self.model, device=self._kind, dtype=dtype)

        def predict(items: Any, batch_size: int) -> list[dict[str, str | None]]:
            asked = [{"question": question, "context": text} for text, questions in items for question in questions]
            found = answer(asked, batch_size=batch_size, handle_impossible_answer=self._abstains)
            texts = (each["answer"].strip() or None for each in (found if isinstance(found, list) else [found]))
            return [{question: next(texts) for question in questions} for _, questions in items]

        return predict

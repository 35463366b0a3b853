"""One public set, with each system's model of it and the process that runs it."""

from pathlib import Path
from typing import Any

from benchmarks.convert import write_native
from benchmarks.peers import peer_models
from benchmarks.peers.launching import PEERS, Worker
from benchmarks.peers.release import COMMIT, installed_release, release_model
from benchmarks.public_sets import judge_all, read_test, read_training, scored_only, with_nulls
from benchmarks.running import build_model, run_folder
from runtime.evaluation.scoring import micro
from runtime.pipeline.streaming import available_cores

FAST, FILL, ONE_THREAD, FLOOR = "fast", "fast, fill_many", "fast, one thread", "bare encoder"
RELEASE, SPACY, BIO = f"fast at {COMMIT}", "spaCy NER", "BIO tagger on Optimum int8"
ACCURATE, PAIR = "accurate", "our pair reader"
TRANSFORMERS, OPTIMUM, OPTIMUM_BASE = "QA on PyTorch", "QA on Optimum int8", "QA on Optimum int8, base size"
_OPTIONS = {FAST: (), ACCURATE: ("--preset", "accurate"), PAIR: ("--reader", "pair", "--epochs", "1")}
_UNTRAINED_PRODUCTS = 80


class Bench:
    def __init__(self, data: Path, runs: Path, name: str = "oa-mine", validate: bool = False) -> None:
        self.name, self._runs, self._marks = name, runs, ["validate"] * validate
        self._training, self.test = read_training(data, name, validate), read_test(data, name, validate)
        self._scored = self.test if validate else scored_only(data, name, self.test)
        self.items = [(product.text, product.category) for product in self.test]

    def model(self, system: str = FAST) -> Path:
        """It is trained if `runs` does not have it. Ours are in the folders that `benchmarks.accuracy` uses."""
        if system in (SPACY, BIO):
            train, name = (peer_models.spacy_model, "spacy") if system == SPACY else (peer_models.bio_model, "bio")
            return train(self._training, self._folder(name))
        if system in (TRANSFORMERS, OPTIMUM):
            model = peer_models.question_model(self._training, self._folder("qa"))
            return peer_models.optimum_model(model, model.parent) if system == OPTIMUM else model
        if system == OPTIMUM_BASE:
            from train.recipe import PRESETS

            folder = run_folder(self._runs, "peer-base")
            return peer_models.optimum_model(
                peer_models.untrained_question_model(PRESETS["accurate"].encoder, folder), folder
            )
        options = _OPTIONS.get(system, ())
        if system == RELEASE:
            folder = self._folder(COMMIT)
        else:
            folder = run_folder(self._runs, self.name, 0, "all", *self._marks, *options, 0)
        write_native(self._training, data := folder / "train.jsonl")
        return release_model(self._release(), data, folder) if system == RELEASE else build_model(data, folder, options)

    def start(self, system: str, device: str = "cpu", cores: int | None = None) -> tuple[Worker, list[Any]]:
        """Its process, and the test products in the form that it takes."""
        model, cores = self.model(system), cores or available_cores()
        texts = list(map(peer_models.plain_text, self.test))
        if system in (SPACY, BIO):
            maker = "spacy_ner:SpacyNer" if system == SPACY else "bio_tagger:BioTagger"
            return Worker(maker, model, cores, python=PEERS), texts
        if system in (TRANSFORMERS, OPTIMUM, OPTIMUM_BASE):
            asked = list(zip(texts, (list(it.labels) for it in with_nulls(self.test, self._training)), strict=True))
            kind = device if system == TRANSFORMERS else "optimum"
            worker = Worker("pipelines:QuestionPipeline", model, cores, kind, python=PEERS)
            return worker, asked[:: max(len(asked) // _UNTRAINED_PRODUCTS, 1)] if system == OPTIMUM_BASE else asked
        maker = {FILL: "ours:Filling", FLOOR: "floor:BareEncoder"}.get(system, "ours:Extracting")
        path = [self._release()] if system == RELEASE else []
        return Worker(maker, model, device, 1 if system == ONE_THREAD else None, path=path), self.items

    def f1(self, answers: list[dict[str, str | None]]) -> float:
        return micro(judge_all(self._scored, answers)).f1

    def _folder(self, system: str) -> Path:
        return run_folder(self._runs, self.name, *self._marks, system)

    def _release(self) -> Path:
        return installed_release(run_folder(self._runs, COMMIT))

"""An imported QA model beside the transformers pipeline and Optimum int8, on a fixed sample of a SQuAD dev file."""

import argparse
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.peers.launching import PEERS, Worker
from benchmarks.peers.peer_models import optimum_model
from benchmarks.peers.turns import take_turns
from benchmarks.running import imported_model, read_questions, run_folder, score_answers
from runtime.pipeline.streaming import available_cores
from runtime.tabulating import format_table

SAMPLE = 1000
OURS, OPTIMUM, TRANSFORMERS = "answer_many", "Optimum int8", "transformers"
_ROUNDS = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="such as deepset/tinyroberta-squad2")
    parser.add_argument("dev", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    given = parser.parse_args()

    questions = Random(0).sample(read_questions(given.dev), SAMPLE)
    pairs = [(question.question, question.context) for question in questions]
    model, optimum = (
        imported_model(given.runs, given.name),
        optimum_model(given.name, run_folder(given.runs, given.name)),
    )
    abstains = not all(question.answers for question in questions)

    def start(name: str) -> tuple[Worker, list[Any]]:
        if name == OURS:
            return Worker("ours:Answering", model), pairs
        kind, source = ("optimum", optimum) if name == OPTIMUM else ("cpu", given.name)
        worker = Worker("pipelines:QuestionPipeline", source, available_cores(), kind, abstains, python=PEERS)
        return worker, [(context, [question]) for question, context in pairs]

    systems = take_turns([OURS, OPTIMUM], start, _ROUNDS) | take_turns([TRANSFORMERS], start, 1)
    for name in (OPTIMUM, TRANSFORMERS):
        systems[name]["answers"] = [answer for found in systems[name]["answers"] for answer in found.values()]
    rows = [
        [name, *score_answers(questions, it["answers"]), it["per_second"], it["median"], it["megabytes"], it["setting"]]
        for name, it in systems.items()
    ]
    print(format_table([given.name, "EM", "F1", "questions/s", "one call, ms", "peak MB", "best with"], rows))


if __name__ == "__main__":
    main()

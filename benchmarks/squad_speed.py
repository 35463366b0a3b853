"""An imported QA model beside the transformers pipeline and Optimum int8, on a fixed sample of a SQuAD dev file."""

import argparse
from pathlib import Path
from random import Random

from benchmarks.peers.launching import optimum_model, run_ours, run_peer
from benchmarks.running import imported_model, read_questions, run_folder, score_answers
from runtime.tabulating import format_table

SAMPLE = 1000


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
    systems = {"answer_many": run_ours("answer", model, pairs)}
    for name, kind, source in (("transformers", "transformers", given.name), ("Optimum int8", "optimum", optimum)):
        figures = run_peer("answer", kind, source, [[pair] for pair in pairs], abstains=abstains)
        systems[name] = figures | {"answers": [answer for (answer,) in figures["answers"]]}
    rows = [
        [name, *score_answers(questions, it["answers"]), it["per_second"], it["median"], it["megabytes"]]
        for name, it in systems.items()
    ]
    print(format_table([given.name, "EM", "F1", "questions/s", "one call, ms", "peak MB"], rows))


if __name__ == "__main__":
    main()

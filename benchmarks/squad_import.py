"""Import a Hugging Face QA model, and score it on a SQuAD dev file beside PyTorch."""

import argparse
from pathlib import Path

import torch

from benchmarks.running import imported_model, read_questions, score_answers
from runtime import Extractor
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import ANSWER, JobMaker
from runtime.tabulating import format_table
from train.models.base import TorchSessions
from train.models.encoder import load_for_questions, load_words
from train.models.pair import QuestionNetwork


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="such as deepset/tinyroberta-squad2")
    parser.add_argument("dev", type=Path)
    parser.add_argument("--bf16", action="store_true", help="run PyTorch in bf16, which some CPUs do twice as fast")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    given = parser.parse_args()

    questions = read_questions(given.dev)
    pairs = [(question.question, question.context) for question in questions]
    engine = Engine.load(imported_model(given.runs, given.name), "cpu")
    rows = [["exported", len(questions), *score_answers(questions, Extractor(engine).answer_many(pairs))]]

    encoder, head = load_for_questions(given.name, *load_words(given.name))
    network = QuestionNetwork(encoder, engine.assets).eval()
    network.adopt(head)
    original, maker = Engine(engine.assets, TorchSessions(network), engine.decoding), JobMaker(engine.assets.schema)
    answers = []
    for first in range(0, len(pairs), 500):
        jobs = [maker.question(*pair) for pair in pairs[first : first + 500]]
        with torch.autocast("cpu", torch.bfloat16, enabled=given.bf16):
            answers += [span for result in original.run(jobs, ANSWER) for span in result.best().values()]
    rows.append([f"PyTorch {'bf16' if given.bf16 else 'fp32'}", len(questions), *score_answers(questions, answers)])
    print(format_table([given.name, "questions", "EM", "F1"], rows))


if __name__ == "__main__":
    main()

"""The comparison of Pismenny and Sokolov (2022): plain against DT, the decoding ablations, and the syntax layer.

The checkpoints are scored in PyTorch, so that quantising plays no part. Finished steps are not done again.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import msgspec
from accelerate import Accelerator

from benchmarks.running import build_checkpoint, read_questions, run_folder
from export.rules import Rules
from runtime.catalogue.question import Question
from runtime.evaluation.significance import mcnemar
from runtime.evaluation.squad import Mark, mark, score_marks
from runtime.model.configuration import Decoding
from runtime.tabulating import format_table
from runtime.values.labels import Label
from train.checkpoint import Checkpoint
from train.data.dev_rows import DevCell, DevRow
from train.models.base import TorchSessions
from train.models.cpu_attention import lighten_attention
from train.trainer import precision
from train.tuning import DevRun, tune

PLAIN, DT = "plain", "DT"
SYSTEMS = {
    PLAIN: ["--no-dt-loss"],
    DT: [],
    "DT + encoder output": ["--syntax", "encoder"],
    "DT + encoder output, depth": ["--syntax", "encoder-depth"],
    "DT + relations, depth": ["--syntax", "relations"],
    "DT + relations, depth, no mask layer": ["--syntax", "relations-unmasked"],
}
ABLATIONS = {
    "DT, plain no-answer rule": Rules(no_answer="plain"),
    "DT, plain span score": Rules(span_score="plain"),
    "DT, both plain": Rules("plain", "plain"),
    "DT, span score P(i, j)": Rules(span_score="likelihood"),
}
PAPER = ["--encoder", "google-bert/bert-base-cased", "--learning-rate", "5e-5"]
SMALL = ["--epochs", "1"]
_SMALL_TEST_ARTICLES, _SMALL_DEV_ARTICLES, _SMALL_DEV_QUESTIONS = 7, 3, 500
_SMALL_QUESTIONS = 8000


def small_split(questions: Sequence[Question]) -> tuple[list[Question], list[Question], list[Question]]:
    """Train, dev and test by article. Its scores do not compare with published ones."""
    by_title = defaultdict(list)
    for question in questions:
        by_title[question.title].append(question)
    random = Random(0)
    articles = random.sample(list(by_title.values()), len(by_title))
    cut = _SMALL_TEST_ARTICLES + _SMALL_DEV_ARTICLES
    parts = (articles[cut:], articles[_SMALL_TEST_ARTICLES:cut], articles[:_SMALL_TEST_ARTICLES])
    train, dev, test = ([question for article in part for question in article] for part in parts)
    return (
        random.sample(train, min(_SMALL_QUESTIONS, len(train))),
        random.sample(dev, min(_SMALL_DEV_QUESTIONS, len(dev))),
        test,
    )


def write_questions(questions: Sequence[Question], out: Path) -> Path:
    rows = (
        {
            "question": question.question,
            "context": question.context,
            "answers": [{"text": text, "answer_start": start} for text, start in question.answers or ()],
        }
        for question in questions
    )
    out.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return out


def marks_of(run: DevRun, decoding: Decoding) -> list[Mark]:
    return [mark(cell.label.values, span.text if span else None) for cell, span in run.answers(decoding)]


def mark_system(name: str, folder: Path, test: Sequence[Question]) -> dict[str, tuple[list[Mark], list[Mark]]]:
    """For the system and any ablations of it: the marks as it answers, and when it is made to answer."""
    checkpoint, accelerator = Checkpoint.load(folder), Accelerator(mixed_precision=precision())
    network = checkpoint.network.to(accelerator.device)
    lighten_attention(network.encoder)
    rows = [DevRow(question.context, (DevCell(question.question, Label.of(*question.gold)),)) for question in test]
    with accelerator.autocast():
        dev, run = (DevRun(network.assets, TorchSessions(network), own) for own in (checkpoint.held_out.rows, rows))
    variants = {name: Rules()} | (ABLATIONS if name == DT else {})
    decodings = {
        own: tune(dev, rules.apply(checkpoint.decoding))
        for own, rules in variants.items()
        if checkpoint.decoding.abstains or rules.no_answer is None
    }
    return {
        own: (
            marks_of(run, decoding),
            [it for it in marks_of(run, Rules(no_answer="never").apply(decoding)) if it.answerable],
        )
        for own, decoding in decodings.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dev", type=Path, help="dev-v2.0.json or dev-v1.1.json")
    parser.add_argument("--train", type=Path, help="the training file, for the paper's settings (default: small ones)")
    parser.add_argument("--systems", type=int, nargs="+", metavar="N", help=f"only these of 0 to {len(SYSTEMS) - 1}")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    given = parser.parse_args()

    test = read_questions(given.dev)
    home = run_folder(given.runs, "squad", given.dev.stem, "paper" if given.train else "small")
    if given.train:
        # As in the paper, α and τ are tuned on the dev set that is reported.
        epochs = 3 if all(question.answers for question in test) else 4
        data, options = given.train, [*PAPER, "--epochs", epochs, "--parser", "en_core_web_lg", "--dev", given.dev]
    else:
        train, dev, test = small_split(test)
        data, options = (
            write_questions(train, home / "train.jsonl"),
            [*SMALL, "--dev", write_questions(dev, home / "dev.jsonl")],
        )
    marks: dict[str, tuple[list[Mark], list[Mark]]] = {}
    for number, (name, own) in enumerate(SYSTEMS.items()):
        if given.systems is None or number in given.systems:
            folder = run_folder(home, number)
            if not (stored := folder / "marks.json").exists():
                checkpoint = build_checkpoint(data, folder, [*options, *own])
                stored.write_bytes(msgspec.json.encode(mark_system(name, checkpoint, test)))
            marks |= msgspec.json.decode(stored.read_bytes(), type=dict[str, tuple[list[Mark], list[Mark]]])

    def p(name: str, other: str, part: int) -> str:
        if other not in marks or other == name:
            return ""
        return f"{mcnemar(*([it.exact for it in marks[each][part]] for each in (name, other))).p:.2g}"

    rows = []
    for name, (all_marks, forced) in marks.items():
        total, base = score_marks(all_marks)["all"], PLAIN if name == DT else DT
        rows.append(
            [
                name,
                total.exact_match,
                total.f1,
                p(name, base, 0),
                score_marks(forced)["all"].exact_match,
                p(name, base, 1),
            ]
        )
    unanswerable = 100 * sum(not question.answers for question in test) / len(test)
    print(
        f"{len(test):,} questions, {unanswerable:.2f}% of them unanswerable. p is against DT, and DT's against plain."
    )
    print(format_table(["", "EM", "F1", "p", "EM of the answerable, made to answer", "p"], rows))


if __name__ == "__main__":
    main()

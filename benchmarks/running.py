"""Training and exporting through the installed commands, as a user does."""

import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from runtime import Span
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.question import Question
from runtime.catalogue.reading import read_catalogue
from runtime.evaluation.squad import mark, score_marks


def read_questions(path: Path) -> list[Question]:
    return read_catalogue(path, ColumnChoice()).questions or []


def command(name: str, *arguments: object, quiet: bool = False) -> None:
    line = [Path(sys.executable).with_name(name), *map(str, arguments)]
    subprocess.run(line, check=True, stdout=sys.stderr, stderr=subprocess.DEVNULL if quiet else None)


@contextmanager
def running_server(model: Path) -> Iterator[tuple[int, int]]:
    """The process id and the port of an ave-serve on loopback."""
    line = [Path(sys.executable).with_name("ave-serve"), model, "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.pid, int(process.stderr.readline().rpartition(":")[2])
        finally:
            process.terminate()


def build_checkpoint(data: Path, folder: Path, options: Sequence[object] = ()) -> Path:
    """Here and below, steps that an earlier call finished are not done again."""
    if not (folder / "checkpoint").exists():
        started = time.monotonic()
        command("ave-train", data, "--out", folder / "checkpoint", *options)
        (folder / "seconds.txt").write_text(f"{time.monotonic() - started:.0f}")
    return folder / "checkpoint"


def build_model(data: Path, folder: Path, options: Sequence[object] = ()) -> Path:
    checkpoint = build_checkpoint(data, folder, options)
    if not (folder / "model").exists():
        command("ave-export", checkpoint, "--out", folder / "model")
    return folder / "model"


def run_folder(runs: Path, *parts: object) -> Path:
    folder = runs / "_".join(str(part).strip("-").replace("/", "-") for part in parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def imported_model(runs: Path, name: str) -> Path:
    model = run_folder(runs, name) / "model"
    if not model.exists():
        command("ave-export", name, "--out", model)
    return model


def score_answers(questions: Sequence[Question], answers: Iterable[str | Span | None]) -> list[float]:
    """Exact match and F1."""
    texts = (answer.text if isinstance(answer, Span) else answer for answer in answers)
    total = score_marks([mark(question.gold, text) for question, text in zip(questions, texts, strict=True)])["all"]
    return [total.exact_match, total.f1]

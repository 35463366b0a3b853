"""Training and exporting through the installed commands, as a user does."""

import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path


def command(name: str, *arguments: object) -> None:
    subprocess.run([Path(sys.executable).with_name(name), *map(str, arguments)], check=True, stdout=sys.stderr)


def build_model(data: Path, folder: Path, options: Sequence[object] = ()) -> Path:
    """The model folder of a training file. Steps that an earlier call finished are not done again."""
    if not (folder / "checkpoint").exists():
        started = time.monotonic()
        command("ave-train", data, "--out", folder / "checkpoint", *options)
        (folder / "seconds.txt").write_text(f"{time.monotonic() - started:.0f}")
    if not (folder / "model").exists():
        command("ave-export", folder / "checkpoint", "--out", folder / "model")
    return folder / "model"


def run_folder(runs: Path, *parts: object) -> Path:
    folder = runs / "_".join(str(part).strip("-").replace("/", "-") for part in parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder

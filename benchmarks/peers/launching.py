"""Running each system in its own process, the peers in their own environment."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from runtime.pipeline.streaming import available_cores

ROOT = Path(__file__).parents[2]
PEERS = ROOT / ".venv-peers" / "bin" / "python"


def run_ours(task: str, model: Path, items: list[Any], threads: int | None = None, **options: Any) -> dict[str, Any]:
    return _run(Path(sys.executable), "ours", task=task, model=str(model), items=items, threads=threads, **options)


def run_peer(task: str, kind: str, model: Path | str, items: list[Any], **options: Any) -> dict[str, Any]:
    if not PEERS.exists():
        sys.exit("The peers' environment is missing. Run: make peers")
    arguments = {"task": task, "kind": kind, "model": str(model), "items": items, "threads": available_cores()}
    return _run(PEERS, "pipelines", **arguments, **options)


def optimum_model(model: Path | str, folder: Path) -> Path:
    """Optimum's export of a Hugging Face model, optimised at level 2 and quantised."""
    if not (folder / "int8" / "tokenizer.json").exists():
        run_peer("build", str(folder.resolve()), model, [])
    return folder / "int8"


def _run(python: Path, module: str, **arguments: Any) -> dict[str, Any]:
    """The system's figures, with the `seconds` that its whole process took."""
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "in.json"), Path(folder, "out.json")
        asked.write_text(json.dumps(arguments))
        started = time.perf_counter()
        done = subprocess.run(
            [python, "-m", f"benchmarks.peers.{module}", asked, answered],
            env=os.environ | {"PYTHONPATH": str(ROOT)},
            capture_output=True,
            text=True,
        )
        seconds = time.perf_counter() - started
        if done.returncode:
            sys.exit(done.stderr)
        return json.loads(answered.read_bytes()) | {"seconds": seconds}

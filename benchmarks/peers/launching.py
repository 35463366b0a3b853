"""Running each system in its own process, the peers in their own environment."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).parents[2]
PEERS = ROOT / ".venv-peers" / "bin" / "python"


class Worker:
    """An object in another process. It stays loaded, so that systems can take turns."""

    def __init__(
        self, maker: str, *arguments: Any, python: Path | str = sys.executable, path: Sequence[Path] = ()
    ) -> None:
        """`maker` is "module:name" in this package. Imports look in `path` first."""
        if not Path(python).exists():
            sys.exit("The peers' environment is missing. Run: make peers")
        self._log = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            [python, "-P", "-m", "benchmarks.peers.worker"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*path, ROOT]))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.call(f"benchmarks.peers.{maker}", *arguments)

    def call(self, method: str, *arguments: Any) -> Any:
        print(json.dumps([method, arguments], default=str), file=self._process.stdin, flush=True)
        if reply := self._process.stdout.readline():
            return json.loads(reply)
        self._log.seek(0)
        sys.exit(self._log.read())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
        self._log.close()


def run_peer(function: str, *arguments: Any) -> None:
    with Worker(function, *arguments, python=PEERS):
        pass

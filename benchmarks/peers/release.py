"""An earlier commit of this project, installed beside today's code."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.peers.launching import ROOT

COMMIT = "23a23d3"


def installed_release(folder: Path) -> Path:
    """The folder of its packages. It uses the libraries of this environment."""
    packages, archive = folder / "packages", folder.resolve() / "source.tar"
    if not packages.exists():
        subprocess.run(["git", "-C", ROOT, "archive", "--prefix", "source/", "--output", archive, COMMIT], check=True)
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
        subprocess.run([*pip, "--target", packages, archive], check=True, stdout=sys.stderr)
    return packages.resolve()


def release_model(packages: Path, data: Path, folder: Path) -> Path:
    """Its default model, trained and exported by its own commands."""
    for name, source, out in (("ave-train", data, "checkpoint"), ("ave-export", folder / "checkpoint", "model")):
        if not (folder / out).exists():
            line = [sys.executable, packages / "bin" / name, source, "--out", folder / out]
            subprocess.run(line, check=True, stdout=sys.stderr, env=os.environ | {"PYTHONPATH": str(packages)})
    return folder / "model"

"""The real onnxruntime-gpu on stub CUDA libraries. It places operators and chooses kernels, and computes nothing."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGES = Path(sys.prefix, "onnxruntime-gpu")
"""Where `make test` puts the package, apart from the onnxruntime that it would overwrite."""
LIBRARIES = (
    "libcuda.so.1",
    "libcudart.so.13",
    "libcublas.so.13",
    "libcublasLt.so.13",
    "libcurand.so.10",
    "libcudnn.so.9",
)


def build(folder):
    """A function that stub.c lacks does nothing, and succeeds."""
    if not PACKAGES.is_dir():
        pytest.skip(f"onnxruntime-gpu is not in {PACKAGES}, where `make test` installs it on Linux for x86-64")
    provider = PACKAGES / "onnxruntime" / "capi" / "libonnxruntime_providers_cuda.so"
    symbols = subprocess.check_output(["nm", "--dynamic", "--undefined-only", provider], text=True)
    names = re.findall(r" U ((?:__)?cu\w+)", symbols)
    (folder / "rest.c").write_text("".join(f"__attribute__((weak)) int {name}() {{ return 0; }}\n" for name in names))
    sources = [Path(__file__).with_name("stub.c"), folder / "rest.c"]
    subprocess.run(["cc", "-c", "-fPIC", *sources], cwd=folder, check=True)
    for library in LIBRARIES:
        # The provider asks for each symbol under the version of its library's name.
        line = ["cc", "-shared", f"-Wl,-soname,{library},--default-symver", "stub.o", "rest.o"]
        subprocess.run([*line, "-o", library], cwd=folder, check=True)


def probe(model, libraries, **variables):
    """What probe.py finds, with all that its process printed. `libraries` are folders, searched in order."""
    paths = {"PYTHONPATH": [PACKAGES, Path(__file__).parents[2]], "LD_LIBRARY_PATH": libraries}
    variables |= {name: os.pathsep.join(map(str, path)) for name, path in paths.items()}
    line = [sys.executable, Path(__file__).with_name("probe.py"), model]
    done = subprocess.run(line, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *printed, found = done.stdout.splitlines()
    return json.loads(found) | {"printed": "\n".join(printed) + done.stderr}

"""Builds each kernel csrc/NAME.pyx into the module runtime._NAME."""

from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

kernels = [Extension(f"runtime._{path.stem}", [path.as_posix()]) for path in sorted(Path("csrc").glob("*.pyx"))]
setup(ext_modules=cythonize(kernels, build_dir="build", include_path=["csrc"]))

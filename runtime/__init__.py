"""Find attribute values in product texts with a model folder that `ave-export` wrote."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from runtime.errors import AveError, DataError, DeviceError, InputError, ModelError
from runtime.span import Span
from runtime.value import Value, to_json

if TYPE_CHECKING:
    from runtime.evaluation.running import score
    from runtime.extractor import Extractor
else:
    # The commands must be ready for Ctrl-C before the slow imports begin.
    def __getattr__(name):
        homes = {"Extractor": "runtime.extractor", "score": "runtime.evaluation.running"}
        if name not in homes:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)


__all__ = [
    "AveError",
    "DataError",
    "DeviceError",
    "Extractor",
    "InputError",
    "ModelError",
    "Span",
    "Value",
    "score",
    "to_json",
]
__version__ = "0.1.0"

# ONNX Runtime reads this once, when it is first imported, whoever imports it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

"""Find attribute values in product texts with a model folder that `ave-export` wrote."""

import os
from typing import TYPE_CHECKING

from runtime.errors import AveError, DataError, DeviceError, InputError, ModelError
from runtime.span import Span
from runtime.value import Value, to_json

if TYPE_CHECKING:
    from runtime.extractor import Extractor
else:
    # The commands must be ready for Ctrl-C before the slow imports begin.
    def __getattr__(name):
        if name != "Extractor":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from runtime.extractor import Extractor

        return Extractor


__all__ = ["AveError", "DataError", "DeviceError", "Extractor", "InputError", "ModelError", "Span", "Value", "to_json"]
__version__ = "0.1.0"

# ONNX Runtime reads this once, when it is first imported, whoever imports it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

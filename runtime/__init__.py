"""Find attribute values in product texts with a model folder that `ave-export` wrote."""

from runtime.errors import AveError, DataError, DeviceError, InputError, ModelError
from runtime.extractor import Extractor
from runtime.span import Span

__all__ = ["AveError", "DataError", "DeviceError", "Extractor", "InputError", "ModelError", "Span"]

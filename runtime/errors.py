"""The library's errors."""


class AveError(Exception):
    """The base class of every error that the library raises on purpose."""


class InputError(AveError, ValueError):
    """A text, name or option that cannot be used."""


class DataError(AveError, ValueError):
    """A data file that cannot be read or learned from."""


class ModelError(AveError):
    """A model folder, checkpoint or encoder that is missing, damaged or too new."""


class DeviceError(AveError, RuntimeError):
    """ONNX Runtime or the requested device is not there."""

"""A reader's graphs in ONNX Runtime, on the CPU or on CUDA."""

from collections.abc import Sequence

from runtime.errors import DeviceError, InputError
from runtime.model.sessions.base import DEVICES, Device, Feeds, Sessions, Source, graph_file, import_onnxruntime
from runtime.model.sessions.cpu import CpuSessions, cpu_session
from runtime.model.sessions.cuda import CudaSessions

__all__ = ["DEVICES", "Device", "Feeds", "Sessions", "cpu_session", "graph_file", "import_onnxruntime", "open_sessions"]


def open_sessions(names: Sequence[str], source: Source, device: str) -> Sessions:
    if device not in ("auto", *DEVICES):
        raise InputError(f"Unknown device {device!r}. Choose 'auto', 'cpu' or 'cuda'.")
    if device != "cpu":
        try:
            return CudaSessions.open(names, source)
        except DeviceError:
            if device == "cuda":
                raise
    return CpuSessions.open(names, source)

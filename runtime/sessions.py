"""ONNX Runtime sessions on the CPU or on CUDA."""

import contextlib
import io
import os
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from runtime.errors import DeviceError, InputError, ModelError
from runtime.readers.base import Feeds

# ONNX Runtime reads this once, when it is first imported, whoever imports it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

Device: TypeAlias = Literal["cpu", "cuda"]
DEVICES: tuple[Device, ...] = ("cpu", "cuda")
_CUDA = "CUDAExecutionProvider"
# Dynamic int8 takes one scale for a whole run, so on the CPU a text must run alone to keep its answer its own.
BATCH_TOKENS: dict[Device, int] = {"cpu": 0, "cuda": 16384}


def graph_file(device: Device, name: str) -> str:
    return f"{device}-{name}.onnx"


class Sessions:
    """A reader's graphs. A run uses the calling thread alone, so it is safe across threads and forks."""

    def __init__(self, sessions: dict[str, Any], device: Device) -> None:
        self.device = device
        self.batch_tokens = BATCH_TOKENS[device]
        self._sessions = sessions
        self._inputs = {name: [put.name for put in session.get_inputs()] for name, session in sessions.items()}

    @classmethod
    def open(cls, names: Sequence[str], source: Callable[[str], str | bytes], device: str) -> Self:
        """Load the graphs `names`. `source` gives the path or the content of a graph's file."""
        if device not in ("auto", *DEVICES):
            raise InputError(f"Unknown device {device!r}. Choose 'auto', 'cpu' or 'cuda'.")
        if device != "cpu":
            try:
                return cls(_cuda_sessions(names, source), "cuda")
            except DeviceError:
                if device == "cuda":
                    raise
        return cls({name: cpu_session(source(graph_file("cpu", name))) for name in names}, "cpu")

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        output: NDArray[np.float32] = self._sessions[name].run(None, {key: feeds[key] for key in self._inputs[name]})[0]
        return output


def cpu_session(graph: str | bytes) -> Any:
    onnxruntime = import_onnxruntime()
    try:
        return _session(graph, "CPUExecutionProvider")
    except Exception as error:  # ONNX Runtime's errors have no common base class.
        raise ModelError(f"ONNX Runtime {onnxruntime.__version__} cannot load the graph: {error}") from error


def import_onnxruntime() -> ModuleType:
    try:
        import onnxruntime
    except ImportError as error:
        raise DeviceError(
            f"ONNX Runtime does not load ({error}). Install ave-extractor with the extra [cpu] or [gpu]."
        ) from error
    module: ModuleType = onnxruntime
    module.disable_telemetry_events()
    return module


def _cuda_sessions(names: Sequence[str], source: Callable[[str], str | bytes]) -> dict[str, Any]:
    onnxruntime = import_onnxruntime()
    if _CUDA not in onnxruntime.get_available_providers():
        raise DeviceError(
            "CUDA needs the package onnxruntime-gpu and an NVIDIA GPU, and this ONNX Runtime has no CUDA "
            "provider. Uninstall onnxruntime, then install ave-extractor with the extra [gpu]."
        )
    sessions = {}
    # ONNX Runtime prints why CUDA failed and goes on with the CPU. Only `get_providers` tells.
    with contextlib.redirect_stdout(io.StringIO()) as said:
        onnxruntime.preload_dlls()
        for name in names:
            graph = source(graph_file("cuda", name))
            try:
                sessions[name] = _session(graph, _CUDA)
            except Exception as error:
                said.write(str(error))
            if name not in sessions or _CUDA not in sessions[name].get_providers():
                raise DeviceError(
                    "CUDA did not load: it needs an NVIDIA GPU, its driver, and the CUDA 13 and cuDNN "
                    f"libraries of the extra [gpu]. {said.getvalue()}".strip()
                )
    return sessions


def _session(graph: str | bytes, provider: str) -> Any:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Every text has its own length, and a memory plan for each shape only grows.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=[provider], enable_fallback=False)

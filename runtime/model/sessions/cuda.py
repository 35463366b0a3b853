"""The fp16 graphs on CUDA, in padded batches whose hidden states stay on the device."""

import contextlib
import io
import re
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from runtime.errors import DeviceError
from runtime.model.sessions.base import (
    Feeds,
    OnnxSessions,
    OutOfMemory,
    Source,
    before_run,
    graph_file,
    import_onnxruntime,
    session_options,
)

_PROVIDER = "CUDAExecutionProvider"
# How ONNX Runtime's arena, the CUDA runtime and cuBLAS each say it.
_OUT_OF_MEMORY = re.compile(r"Failed to allocate memory|smaller than requested bytes|out of memory|ALLOC_FAILED")


class CudaSessions(OnnxSessions):
    device = "cuda"
    chunk_weight = 100_000
    batch_tokens = 16384
    pad_to_multiple_of = 16

    def __init__(self, sessions: dict[str, Any], source: Source) -> None:
        super().__init__(sessions, source)
        self._memory = "cuda" if _PROVIDER in next(iter(sessions.values())).get_providers() else "cpu"

    @classmethod
    def open(cls, names: Sequence[str], source: Source) -> Self:
        onnxruntime = import_onnxruntime()
        if _PROVIDER not in onnxruntime.get_available_providers():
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
                    sessions[name] = onnxruntime.InferenceSession(
                        graph, session_options(), providers=[_PROVIDER], enable_fallback=False
                    )
                except Exception as error:
                    said.write(str(error))
                if name not in sessions or _PROVIDER not in sessions[name].get_providers():
                    raise DeviceError(
                        "CUDA did not load: it needs an NVIDIA GPU, its driver, and the CUDA 13 and cuDNN "
                        f"libraries of the extra [gpu]. {said.getvalue()}".strip()
                    )
        return cls(sessions, source)

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        output: NDArray[np.float32] = self._bound_run(name, feeds, "cpu").copy_outputs_to_cpu()[0]
        return output

    def run_on_device(self, name: str, feeds: Feeds) -> Any:
        return self._bound_run(name, feeds, self._memory).get_outputs()[0]

    def _bound_run(self, name: str, feeds: Feeds, memory: str) -> Any:
        before_run.get()()
        session = self.graphs[name]
        binding = session.io_binding()
        try:
            for key in self._inputs[name]:
                bind = binding.bind_cpu_input if isinstance(feeds[key], np.ndarray) else binding.bind_ortvalue_input
                bind(key, feeds[key])
            binding.bind_output("output", memory)
            session.run_with_iobinding(binding)
        except Exception as error:
            if _OUT_OF_MEMORY.search(str(error)):
                raise OutOfMemory(error) from error
            raise
        return binding

"""The fp16 graphs on CUDA, in padded batches whose hidden states stay on the device."""

import contextlib
import ctypes
import io
import re
import sys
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
    graph_file,
    import_onnxruntime,
    session_options,
)
from runtime.pausing import pause

_PROVIDER = "CUDAExecutionProvider"
# Every attention kernel but cuDNN's: flash, efficient, TensorRT's fused, unfused and TensorRT's flash. From the H100
# on, cuDNN's is the default. It builds a plan for each thread, batch size and length, so for most batches.
_ATTENTION_KERNELS = 1 | 2 | 4 | 16 | 32
# How ONNX Runtime's arena, the CUDA runtime and cuBLAS each say it.
_OUT_OF_MEMORY = re.compile(r"Failed to allocate memory|smaller than requested bytes|out of memory|ALLOC_FAILED")
_PRODUCTS = re.compile("MatMul|Gemm|Attention|DynamicQuantize")
_TRIAL_SIZE = 16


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
        """Each graph is run once, since a missing cuDNN, or a GPU that has no kernels, shows only then."""
        _load_libraries(import_onnxruntime())
        return cls({name: _tried_session(source(graph_file("cuda", name))) for name in names}, source)

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        output: NDArray[np.float32] = self._bound_run(name, feeds, "cpu").copy_outputs_to_cpu()[0]
        return output

    def run_on_device(self, name: str, feeds: Feeds) -> Any:
        return self._bound_run(name, feeds, self._memory).get_outputs()[0]

    def _bound_run(self, name: str, feeds: Feeds, memory: str) -> Any:
        pause()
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


def _load_libraries(onnxruntime: Any) -> None:
    """ONNX Runtime would find the same faults, but it writes them to stderr and goes on with the CPU."""
    if _PROVIDER not in onnxruntime.get_available_providers():
        raise DeviceError(
            "CUDA needs the package onnxruntime-gpu and an NVIDIA GPU, and this ONNX Runtime has no CUDA "
            "provider. Uninstall onnxruntime, then install ave-extractor with the extra [gpu]."
        )
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        raise DeviceError(f"CUDA needs an NVIDIA GPU and its driver, and there is no driver: {error}.") from error
    if status := driver.cuInit(0):
        raise DeviceError(f"NVIDIA's driver finds no GPU that this process may use (CUDA error {status}).")
    version, needed = ctypes.c_int(), int(onnxruntime.cuda_version.partition(".")[0])
    driver.cuDriverGetVersion(ctypes.byref(version))
    if (supported := version.value // 1000) < needed:
        raise DeviceError(f"ONNX Runtime needs CUDA {needed}, and NVIDIA's driver has CUDA {supported}. Update it.")
    with contextlib.redirect_stdout(io.StringIO()) as said:
        onnxruntime.preload_dlls()
    failed = re.findall(r"^Failed to load ([\w.]+):", said.getvalue(), re.MULTILINE)
    # ONNX Runtime 1.30 also names the two libraries that only other operators than ours need.
    if missing := [name for name in failed if "nvrtc" not in name and "cufft" not in name]:
        raise DeviceError(f"CUDA needs {', '.join(missing)}. Install ave-extractor with the extra [gpu].")


def _tried_session(graph: str | bytes) -> Any:
    options = session_options()
    # Errors are raised, so they need not be printed too.
    options.log_severity_level = 4
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    providers = [(_PROVIDER, {"sdpa_kernel": _ATTENTION_KERNELS})]
    try:
        session = import_onnxruntime().InferenceSession(graph, options, providers=providers, enable_fallback=False)
    except Exception as error:  # ONNX Runtime's errors have no common base class.
        raise DeviceError(f"The graph does not load on CUDA: {error}") from error
    if _PROVIDER not in session.get_providers():
        raise DeviceError("CUDA did not load. It needs the CUDA and cuDNN libraries of the extra [gpu].")
    parts = (part for part in session.get_provider_graph_assignment_info() if part.ep_name != _PROVIDER)
    if left := sorted({node.op_type for part in parts for node in part.get_nodes() if _PRODUCTS.search(node.op_type)}):
        raise DeviceError(
            f"CUDA cannot run this graph's {', '.join(left)}, as it was quantised for the CPU. "
            "For a GPU, import the model's PyTorch weights, or its ONNX graph from before quantisation."
        )
    try:
        session.run(None, {put.name: _trial_input(put) for put in session.get_inputs()})
    except Exception as error:
        raise DeviceError(
            "CUDA loaded, and failed at its first run. It needs the libraries of the extra [gpu], free memory, and a "
            f"GPU that onnxruntime-gpu was built for. {error}"
        ) from error
    return session


def _trial_input(put: Any) -> NDArray[Any]:
    shape = [size if isinstance(size, int) else _TRIAL_SIZE for size in put.shape]
    kind = "float32" if put.type == "tensor(float)" else put.type.removeprefix("tensor(").removesuffix(")")
    return np.full(shape, _TRIAL_SIZE if put.name == "lengths" else 0, dtype=kind)

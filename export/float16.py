"""The fp16 graphs for CUDA."""

import onnx
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

from export.graphs import fuse


def to_fp16(model: onnx.ModelProto) -> bytes:
    """The graph in fp16, with fp32 inputs and outputs."""
    half = OnnxModel(
        convert_float_to_float16(fuse(model, residuals=True), keep_io_types=True, disable_shape_infer=True)
    )
    half.topological_sort()
    content: bytes = half.model.SerializeToString()
    return content

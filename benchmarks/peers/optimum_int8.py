"""Optimum's export of a Hugging Face model, optimised at level 2 and quantised, and its pipeline."""

from pathlib import Path
from typing import Any

import onnxruntime
import torch
from optimum import onnxruntime as optimum
from transformers import AutoTokenizer, pipeline

_CLASSES = {
    "question-answering": optimum.ORTModelForQuestionAnswering,
    "token-classification": optimum.ORTModelForTokenClassification,
}


def build(task: str, model: str, folder: str) -> None:
    """Leaves it in the subfolder `int8`."""
    import onnx
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    out = Path(folder)
    exported = _CLASSES[task].from_pretrained(model, export=True)
    exported.save_pretrained(out / "plain")
    optimum.ORTOptimizer.from_pretrained(exported).optimize(optimum.AutoOptimizationConfig.O2(), out / "optimised")
    # The quantiser needs the types of the fused operators' outputs, which the optimiser leaves out.
    graph = out / "optimised" / "model_optimized.onnx"
    onnx.save(SymbolicShapeInference.infer_shapes(onnx.load(graph), auto_merge=True), graph)
    settings = optimum.AutoQuantizationConfig.avx512_vnni(is_static=False, per_channel=True)
    optimum.ORTQuantizer.from_pretrained(out / "optimised").quantize(settings, out / "int8")
    for name in ("plain", "optimised", "int8"):
        AutoTokenizer.from_pretrained(model).save_pretrained(out / name)


def int8_pipeline(task: str, model: str, threads: int, **settings: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Between two runs, PyTorch's idle threads would spin on the cores that ONNX Runtime needs.
    torch.set_num_threads(1)
    loaded = _CLASSES[task].from_pretrained(model, file_name="model_optimized_quantized.onnx", session_options=options)
    return pipeline(task, loaded, tokenizer=AutoTokenizer.from_pretrained(model), device="cpu", **settings)

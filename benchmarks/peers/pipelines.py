"""The transformers question-answering pipeline, on PyTorch or on Optimum's optimised int8 model."""

from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.peers.measuring import latencies, rate, serve

_BATCH_SIZES = {"cpu": (1, 8, 32), "cuda": (32, 256)}
_TRIAL_QUESTIONS = 64


def measure(
    task: str, kind: str, model: str, items: list[Any], threads: int, abstains: bool = True, device: str = "cpu"
) -> dict[str, Any]:
    """Each item is a list of (question, context)."""
    if task == "build":
        _build_optimum(model, Path(kind))
        return {}
    answer = _load(kind, model, threads, device)

    def many(groups: list[Any], batch_size: int) -> list[list[str | None]]:
        asked = [{"question": question, "context": context} for group in groups for question, context in group]
        found = answer(asked, batch_size=batch_size, handle_impossible_answer=abstains)
        texts = (each["answer"].strip() or None for each in (found if isinstance(found, list) else [found]))
        return [[next(texts) for _ in group] for group in groups]

    many(items[:1], 1)
    if task == "start":
        return {}
    sizes = _BATCH_SIZES[device]
    questions = max(_TRIAL_QUESTIONS, 4 * sizes[-1] * (device == "cuda"))
    some = items[:: max(sum(map(len, items)) // questions, 1)]
    best = max(sizes, key=lambda size: rate(partial(many, batch_size=size), some, 1.5)[0])
    per_second, answers = rate(partial(many, batch_size=best), items)
    single = latencies(lambda group: many([group], min(best, len(group))), some)
    return {"per_second": per_second, "answers": answers, "batch_size": best, **single}


def _load(kind: str, model: str, threads: int, device: str) -> Any:
    import torch
    from transformers import AutoTokenizer, pipeline

    torch.set_num_threads(threads)
    if kind == "transformers":
        dtype = torch.float16 if device == "cuda" else torch.float32
        return pipeline("question-answering", model, device=device, dtype=dtype)

    import onnxruntime
    from optimum.onnxruntime import ORTModelForQuestionAnswering

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Between two runs, PyTorch's idle threads would spin on the cores that ONNX Runtime needs.
    torch.set_num_threads(1)
    loaded = ORTModelForQuestionAnswering.from_pretrained(
        model, file_name="model_optimized_quantized.onnx", session_options=options
    )
    return pipeline("question-answering", loaded, tokenizer=AutoTokenizer.from_pretrained(model), device="cpu")


def _build_optimum(model: str, out: Path) -> None:
    import onnx
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference
    from optimum.onnxruntime import (
        AutoOptimizationConfig,
        AutoQuantizationConfig,
        ORTModelForQuestionAnswering,
        ORTOptimizer,
        ORTQuantizer,
    )
    from transformers import AutoTokenizer

    exported = ORTModelForQuestionAnswering.from_pretrained(model, export=True)
    exported.save_pretrained(out / "plain")
    ORTOptimizer.from_pretrained(exported).optimize(AutoOptimizationConfig.O2(), out / "optimised")
    # The quantiser needs the types of the fused operators' outputs, which the optimiser leaves out.
    graph = out / "optimised" / "model_optimized.onnx"
    onnx.save(SymbolicShapeInference.infer_shapes(onnx.load(graph), auto_merge=True), graph)
    settings = AutoQuantizationConfig.avx512_vnni(is_static=False, per_channel=True)
    ORTQuantizer.from_pretrained(out / "optimised").quantize(settings, out / "int8")
    for name in ("plain", "optimised", "int8"):
        AutoTokenizer.from_pretrained(model).save_pretrained(out / name)


if __name__ == "__main__":
    serve(measure)

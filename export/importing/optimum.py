"""An ONNX graph that Optimum exported, given the inputs and the output of the `pair` reader's graph."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from runtime.errors import ModelError
from train.models.encoder import loading

_QUANTISED = {
    "MatMulInteger",
    "DynamicQuantizeMatMul",
    "QAttention",
    "QLinearMatMul",
    "DequantizeLinear",
    "MatMulNBits",
}
_SOURCES = {"input_ids": "ids", "attention_mask": "ave.mask", "token_type_ids": "segments"}
_LOGITS = ("start_logits", "end_logits")


def find_graph(folder: Path) -> Path | None:
    """The graph of a folder that has no PyTorch weights."""
    if not folder.is_dir() or any(folder.glob("*.safetensors")) or any(folder.glob("pytorch_model*.bin")):
        return None
    graphs = sorted([*folder.glob("*.onnx"), *folder.glob("onnx/*.onnx")])
    graphs = [path for path in graphs if path.name == "model.onnx"][:1] or graphs
    if len(graphs) > 1:
        raise ModelError(f"{folder} has no model.onnx, and several other graphs: {', '.join(g.name for g in graphs)}.")
    return graphs[0] if graphs else None


def is_reduced(model: onnx.ModelProto) -> bool:
    """Whether its precision was chosen already."""
    halves = any(tensor.data_type == TensorProto.FLOAT16 for tensor in model.graph.initializer)
    return halves or any(node.op_type in _QUANTISED for node in model.graph.node)


def is_quantised_for_cpu(model: onnx.ModelProto) -> bool:
    """Dynamic quantisation, for which CUDA has no kernels."""
    return any(node.op_type.startswith("DynamicQuantize") for node in model.graph.node)


def load_graph(path: Path) -> onnx.ModelProto:
    with loading(str(path)):
        model = onnx.load(path)
    graph = model.graph
    inputs = {put.name: put.type.tensor_type.elem_type for put in graph.input}
    if (
        not {put.name for put in graph.output}.issuperset(_LOGITS)
        or not {"input_ids"} <= inputs.keys() <= _SOURCES.keys()
    ):
        raise ModelError(
            f"{path} is not a graph for question answering: it must take {', '.join(_SOURCES)} or some of them, and "
            f"give {' and '.join(_LOGITS)}."
        )
    # Only operators whose signature is the same in every opset from 11 on.
    node = helper.make_node
    before = [
        node("Shape", ["ids"], ["ave.shape"]),
        node("Gather", ["ave.shape", "ave.one"], ["ave.width"]),
        node("Range", ["ave.zero", "ave.width", "ave.one"], ["ave.positions"]),
        node("Cast", ["lengths"], ["ave.lengths"], to=TensorProto.INT64),
        node("Reshape", ["ave.lengths", "ave.column"], ["ave.ends"]),
        node("Less", ["ave.positions", "ave.ends"], ["ave.mask"]),
        *(node("Cast", [_SOURCES[name]], [name], to=kind) for name, kind in inputs.items()),
    ]
    after = [
        *(node("Reshape", [name, "ave.deep"], [f"ave.{name}"]) for name in _LOGITS),
        node("Sub", ["ave.end_logits", "ave.end_logits"], ["ave.inside"]),
        node("Concat", ["ave.start_logits", "ave.end_logits", "ave.inside"], ["ave.logits"], axis=2),
        node("Cast", ["ave.logits"], ["output"], to=TensorProto.FLOAT),
    ]
    for added in (*before, *after):
        added.name = f"{added.output[0]}.adapter"
    constants = {"ave.zero": 0, "ave.one": 1, "ave.column": [-1, 1], "ave.deep": [0, 0, 1]}
    graph.initializer.extend(
        numpy_helper.from_array(np.array(v, dtype=np.int64), name) for name, v in constants.items()
    )
    for position, added in enumerate(before):
        graph.node.insert(position, added)
    graph.node.extend(after)
    del graph.input[:], graph.output[:], graph.value_info[:]
    describe, tokens = helper.make_tensor_value_info, ["texts", "tokens"]
    graph.input.extend(describe(name, TensorProto.INT64, tokens) for name in ("ids", "segments"))
    graph.input.append(describe("lengths", TensorProto.INT32, ["texts"]))
    graph.output.append(describe("output", TensorProto.FLOAT, [*tokens, 3]))
    return model

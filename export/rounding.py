"""What fp16 arithmetic does to a graph's output, found on the CPU.

The CPU provider runs most fp16 operators in fp32 and hands fp32 from one to the next, which hides the rounding and
the overflows of a GPU. Here, as on a GPU, each operator sums in fp32 and its result is rounded to fp16.
"""

import math

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from runtime.errors import ModelError
from runtime.model.sessions import Feeds, cpu_session

_HALF = TensorProto.FLOAT16
_NOT_FLOATS = {"Shape", "Size", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual", "IsNaN", "IsInf"}


def rounding_error(model: onnx.ModelProto, half: onnx.ModelProto, feeds: Feeds) -> float:
    """The norm of the error over that of the output, padding left out. It is infinite for a graph that breaks."""
    feeds = {put.name: feeds[put.name] for put in model.graph.input} | {"lengths": feeds["lengths"]}

    def run(graph: onnx.ModelProto) -> np.ndarray:
        own = {put.name: feeds[put.name] for put in graph.graph.input}
        output: np.ndarray = cpu_session(graph.SerializeToString()).run(["output"], own)[0]
        if output.ndim < 3:
            return output
        lengths = feeds["lengths"][feeds.get("sources", ...)]
        return np.asarray(output[np.arange(output.shape[1]) < lengths[:, None]])

    exact = run(model)
    try:
        error = float(np.linalg.norm(run(with_rounding(half)) - exact) / np.linalg.norm(exact))
    except ModelError:
        return math.inf
    return error if math.isfinite(error) else math.inf


def with_rounding(half: onnx.ModelProto) -> onnx.ModelProto:
    """An fp32 graph that rounds wherever the fp16 graph `half` does."""
    model = onnx.ModelProto()
    model.CopyFrom(half)
    graph, nodes = model.graph, []
    halves = {tensor.name for tensor in graph.initializer if _widen(tensor)}
    for node in graph.node:
        nodes.append(node)
        if node.op_type == "Cast":
            is_half = helper.get_node_attr_value(node, "to") == _HALF
        elif node.op_type in ("Constant", "ConstantOfShape"):
            is_half = any(_widen(attribute.t) for attribute in node.attribute)
        else:
            is_half = node.op_type not in _NOT_FLOATS and not halves.isdisjoint(node.input)
        for at, name in enumerate(node.output if is_half else ()):
            if name:
                halves.add(name)
                node.output[at] = f"{name}.exact"
                nodes.append(helper.make_node("Cast", [f"{name}.exact"], [f"{name}.rounded"], to=_HALF))
                nodes.append(helper.make_node("Cast", [f"{name}.rounded"], [name], to=TensorProto.FLOAT))
    del graph.node[:], graph.value_info[:]
    graph.node.extend(nodes)
    return model


def _widen(tensor: TensorProto) -> bool:
    """Turn an fp16 tensor into fp32, and say whether it was one."""
    if tensor.data_type != _HALF:
        return False
    tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float32), tensor.name))
    return True

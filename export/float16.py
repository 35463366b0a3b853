"""The graphs for CUDA: in fp16 where its rounding does no harm, and with the mask that fused attention takes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.onnx_model import OnnxModel

from export.graphs import fuse
from export.rounding import rounding_error
from runtime.model.sessions import Feeds, graph_file

MAX_ERROR = 0.01
_SAMPLE_TOKENS = 512


def cuda_graphs(
    graphs: dict[str, onnx.ModelProto], runs: Sequence[tuple[str, Feeds]], report: Callable[[str], None]
) -> dict[str, bytes]:
    """The files. Each graph is tried on one of its `runs`, and stays in fp32 if fp16 changes its output too much."""
    files = {}
    for name, model in graphs.items():
        half = to_fp16(model)
        error = rounding_error(model, half, _sample([feeds for graph, feeds in runs if graph == name]))
        if error > MAX_ERROR:
            report(f"For CUDA, the graph {name} stays in fp32: fp16 would change its output by over {MAX_ERROR:.0%}.")
        files[graph_file("cuda", name)] = (model if error > MAX_ERROR else _with_start_mask(half)).SerializeToString()
    return files


def to_fp16(model: onnx.ModelProto) -> onnx.ModelProto:
    """The graph in fp16, with fp32 inputs and outputs."""
    fused = OnnxModel(fuse(model, residuals=True))
    kept = _rotary_angles(fused)
    half = OnnxModel(
        convert_float_to_float16(fused.model, keep_io_types=True, disable_shape_infer=True, node_block_list=kept)
    )
    half.topological_sort()
    result: onnx.ModelProto = half.model
    return result


def _sample(runs: Sequence[Feeds]) -> Feeds:
    """The run with the longest text, where errors are largest. That of an encoder is cut to a few texts."""
    feeds = max(runs, key=lambda feeds: feeds["lengths"].max())
    if "hidden" in feeds:
        return feeds
    rows = np.argsort(-feeds["lengths"])[: max(_SAMPLE_TOKENS // feeds["ids"].shape[1], 1)]
    return {name: feed[rows] for name, feed in feeds.items()}


def _rotary_angles(model: OnnxModel) -> list[str]:
    """The nodes up to the sines and cosines, readied to stay in fp32. In fp16, angles near 384 are 0.25 rad apart."""
    makers, ends = model.output_name_to_node(), [node for node in model.nodes() if node.op_type in ("Sin", "Cos")]
    nodes, waiting = {}, list(ends)
    while waiting:
        node = waiting.pop()
        if node.op_type != "Shape" and node.output[0] not in nodes:
            nodes[node.output[0]] = node
            waiting += [makers[name] for name in node.input if name in makers]
    # The converter casts each tensor whose type it knows to fp16, even between two nodes that stay in fp32.
    known = [tensor for tensor in model.graph().value_info if tensor.name not in nodes]
    known += [helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None) for node in ends]
    inputs = {name for node in nodes.values() for name in node.input}
    del model.graph().value_info[:]
    model.graph().value_info.extend(tensor for tensor in known if tensor.name not in inputs)
    return [node.name for node in nodes.values()]


def _with_start_mask(model: onnx.ModelProto) -> onnx.ModelProto:
    """Give attention its padding as (lengths, query starts, key starts), the one form that efficient attention takes.

    The unfused kernel would misread that form, so a node that efficient attention may refuse keeps its lengths: one
    with a bias, or with heads whose size is no multiple of 8 (contrib_ops/cuda/bert/multihead_attention.cc).
    """
    widths = {it.name: it.type.tensor_type.shape.dim for it in model.graph.value_info}

    def is_efficient(node: onnx.NodeProto) -> bool:
        dims = widths.get(node.output[0]) or widths.get(node.input[0])
        width = dims[-1].dim_value if dims else 0
        return len(node.input) == 5 and width > 0 and width % (8 * helper.get_node_attr_value(node, "num_heads")) == 0

    changed = [node for node in model.graph.node if node.op_type == "MultiHeadAttention" and is_efficient(node)]
    if not changed:
        return model
    steps: list[tuple[str, list[str], str, dict[str, Any]]] = [
        ("Shape", ["ids"], "shape", {}),
        ("Gather", ["mask.shape", "mask.zero"], "texts", {}),
        ("Gather", ["mask.shape", "mask.one"], "tokens", {}),
        ("Add", ["mask.texts", "mask.one"], "count", {}),
        ("Mul", ["mask.count", "mask.tokens"], "end", {}),
        ("Range", ["mask.zero", "mask.end", "mask.tokens"], "wide", {}),
        ("Cast", ["mask.wide"], "starts", {"to": TensorProto.INT32}),
        ("Concat", [changed[0].input[4], "mask.starts", "mask.starts"], "all", {"axis": 0}),
    ]
    for node in changed:
        node.input[4] = "mask.all"
    result = OnnxModel(model)
    for number, name in enumerate(("mask.zero", "mask.one")):
        result.add_initializer(numpy_helper.from_array(np.array(number, dtype=np.int64), name))
    for kind, inputs, name, attributes in steps:
        result.add_node(helper.make_node(kind, inputs, [f"mask.{name}"], f"mask.{name}.node", **attributes))
    result.topological_sort()
    return model

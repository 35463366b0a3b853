"""Attention as two strided matrix products, which on the CPU take half the time of the fused operator.

That operator copies the queries, keys and values to put each head's together. With the tokens as the first axis and
the texts as the second, `FusedMatMul` reads a head where it lies.
"""

import numpy as np
import onnx_ir as ir

from export.graphs import CONTRIB
from export.quantization.editing import Editor, Linear, constant

# These treat each token alone, and so do not mind the order of the first two axes.
_TOKEN_WISE = {"MatMul", "Add", "Mul", "LayerNormalization", "Gelu", "BiasGelu", "FastGelu", "Relu"}
_MASKED = np.float32(-1e4)


def unfuse_attention(editor: Editor) -> None:
    """An encoder with anything else between its layers, such as rotary positions, keeps the fused operator."""
    attentions = editor.nodes("MultiHeadAttention")
    makers: dict[ir.Value | None, Linear] = {layer.output: layer for layer in editor.linears()}
    if not attentions or any(len(it.inputs) != 5 or it.inputs[0] not in makers for it in attentions):
        return
    start, [end] = makers[attentions[0].inputs[0]].input, editor.graph.outputs
    if not _is_token_wise_from(start, editor.graph):
        return
    sizes = [makers[it.inputs[0]].weight.shape[1] // it.attributes.get_int("num_heads") for it in attentions]
    editor.replace(start, editor.add("Transpose", start, perm=[1, 0, 2]))
    mask = _padding_mask(editor, start, attentions[0].inputs[4])
    for attention, size in zip(attentions, sizes, strict=True):
        editor.replace(attention.outputs[0], _attend(editor, attention, size, mask))
    editor.replace(end, editor.add("Transpose", end, perm=[1, 0, 2]))
    editor.prune()


def _is_token_wise_from(start: ir.Value, graph: ir.Graph) -> bool:
    reached: set[ir.Value | None] = {start}
    for node in graph:
        if reached.isdisjoint(node.inputs):
            continue
        if node.op_type == "MultiHeadAttention":
            fits = reached.issuperset(node.inputs[:3])
        else:
            others = [constant(it) for it in node.inputs if it not in reached]
            ranks = (2,) if node.op_type == "MatMul" else (0, 1)
            fits = node.op_type in _TOKEN_WISE and all(it is not None and it.ndim in ranks for it in others)
            fits &= node.op_type != "MatMul" or node.inputs[1] not in reached
        if not fits:
            return False
        reached.update(node.outputs)
    return True


def _padding_mask(editor: Editor, hidden: ir.Value, lengths: ir.Value | None) -> ir.Value:
    """(texts, 1, tokens, tokens). Written out for each query, it is added in a few long loops, not many short ones."""
    add = editor.add
    tokens = add("Shape", hidden, start=1, end=2)
    positions = add("Range", np.int32(0), add("Cast", add("Squeeze", tokens), to=ir.DataType.INT32), np.int32(1))
    padding = add("GreaterOrEqual", positions, add("Reshape", lengths, [-1, 1, 1, 1]))
    bias = add("Mul", add("Cast", padding, to=ir.DataType.FLOAT), _MASKED)
    return add("Expand", bias, add("Concat", tokens, [1], axis=0))


def _attend(editor: Editor, attention: ir.Node, size: int, mask: ir.Value) -> ir.Value:
    add, heads = editor.add, attention.attributes.get_int("num_heads")
    query, key, value = (add("Reshape", part, [0, 0, heads, size]) for part in attention.inputs[:3])
    scale = attention.attributes.get_float("scale")
    scores = add("FusedMatMul", query, key, domain=CONTRIB, alpha=scale, transBatchA=1, transBatchB=1, transB=1)
    weights = add("Softmax", add("Add", scores, mask), axis=-1)
    mixed = add("FusedMatMul", weights, value, domain=CONTRIB, transBatchB=1)
    return add("Reshape", add("Transpose", mixed, perm=[2, 0, 1, 3]), [0, 0, -1])

"""int8 for the CPU, in steps from all of the encoder to none of it."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import onnx
from onnxruntime.quantization import quantize_dynamic


def int8_variants(model: onnx.ModelProto) -> Iterator[tuple[str, bytes]]:
    """The encoder's graph and its description, with more of it left in fp32 at each step."""
    shapes = {tensor.name: tuple(tensor.dims) for tensor in model.graph.initializer if len(tensor.dims) == 2}
    products = {n.name: shapes[n.input[1]] for n in model.graph.node if n.op_type == "MatMul" and n.input[1] in shapes}
    tables = {n.name: shapes[n.input[0]] for n in model.graph.node if n.op_type == "Gather" and n.input[0] in shapes}
    vocabulary = sorted(tables, key=lambda name: tables[name][0])[-1:]
    # The layer of the three logits stays in fp32: it is cheap, and the most sensitive to rounding.
    layers = [name for name, (_, outputs) in products.items() if outputs > 3]
    # The input of a feed-forward block's second product has outliers, so it is the first to be left in fp32.
    smooth = [name for name in layers if products[name][0] <= products[name][1]]
    square = [name for name in smooth if products[name][0] == products[name][1]]
    steps = {
        "int8": layers,
        "int8, with the feed-forward outputs in fp32": smooth,
        "int8, with the feed-forward blocks in fp32": square,
        "fp32, with the vocabulary in int8": [],
    }
    for description, nodes in steps.items():
        # Given an empty list, ONNX Runtime would quantise every node.
        if vocabulary + nodes:
            yield description, _quantise(model, vocabulary + nodes)
    yield "fp32", model.SerializeToString()


def _quantise(model: onnx.ModelProto, nodes: list[str]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        quantize_dynamic(
            source,
            target,
            op_types_to_quantize=["MatMul", "Gather"],
            nodes_to_quantize=nodes,
            per_channel=True,
            # Full 8-bit weights saturate on processors without VNNI, and give wrong numbers there.
            reduce_range=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
        return target.read_bytes()

"""Static int8: each tensor has one fixed scale, so the texts of a batch cannot change each other's outputs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from export.graphs import CONTRIB
from export.quantization.activations import Channels
from export.quantization.editing import Editor, Linear, constant, only_reader
from export.quantization.smooth_quant import smoothing
from export.quantization.weights import LIMIT, weight_steps

# These only move numbers, and move a quarter of the bytes if they come after the rounding.
_MOVES = ("Reshape", "Transpose", "Gather", "Pad")


def quantise_linears(
    editor: Editor,
    layers: Iterable[Linear],
    channels: Mapping[str, Channels],
    headroom: float,
    may_smooth: Callable[[ir.Value], bool] = lambda _: True,
) -> None:
    """An input's range is `headroom` times the one that was seen. Layers with the same input share its int8 copy."""
    by_input = defaultdict(list)
    for layer in layers:
        by_input[layer.input.name].append(layer)
    # A layer's input may be another's output, so no output is replaced until all the new nodes stand.
    outputs = []
    for name, readers in by_input.items():
        seen, source = channels[str(name)], readers[0].input
        factors = np.ones_like(seen.low)
        if may_smooth(source):
            factors = smoothing(seen, np.hstack([layer.weight for layer in readers]))
        if factors.max() > 1:
            source = editor.add("Mul", source, 1 / factors)
        low, high = seen.extent(factors)
        scale, zero = np.float32(headroom * (high - low) / 255), np.uint8(round(255 * -low / (high - low)))
        source = _quantised(editor, source, scale, zero)
        for layer in readers:
            weight = layer.weight * factors[:, None]
            steps = weight_steps(weight)
            rounded = _round(weight, steps)
            # Bias correction (Nagel et al. 2019): the mean of the error that the rounded weights make is known.
            bias = layer.bias + (seen.mean / factors) @ (weight - rounded * steps)
            inputs = source, rounded, scale, steps, zero, None, bias
            outputs.append((layer.output, editor.add("MatMulIntegerToFloat", *inputs, domain=CONTRIB)))
    for old, new in outputs:
        editor.replace(old, new)


def _quantised(editor: Editor, value: ir.Value, scale: np.float32, zero: np.uint8) -> ir.Value:
    maker = value.producer()
    if maker is None or maker.op_type not in _MOVES or len(maker.inputs) > 2 or not only_reader(value):
        return editor.add("QuantizeLinear", value, scale, zero)
    source, *rest = maker.inputs
    assert source
    filler = [zero] if maker.op_type == "Pad" else []
    inputs = _quantised(editor, source, scale, zero), *rest, *filler
    return editor.add(maker.op_type, *inputs, domain=maker.domain, **maker.attributes)


def quantise_vocabulary(editor: Editor) -> None:
    """The largest table of vectors, with a scale for each row. This saves memory, not time."""
    tables = [(node, constant(node.inputs[0])) for node in editor.nodes("Gather")]
    found = [(node, table) for node, table in tables if table is not None and table.ndim == 2]
    if not found:
        return
    lookup, table = max(found, key=lambda it: it[1].size)
    steps = np.abs(table).max(1, keepdims=True, initial=1e-9) / LIMIT
    rows, scales = (editor.add("Gather", part, lookup.inputs[1]) for part in (_round(table, steps), steps))
    editor.replace(lookup.outputs[0], editor.add("Mul", editor.add("Cast", rows, to=ir.DataType.FLOAT), scales))


def _round(matrix: NDArray[np.float32], steps: NDArray[np.float32]) -> NDArray[np.int8]:
    rounded: NDArray[np.int8] = np.rint(matrix / steps).astype(np.int8)
    return rounded

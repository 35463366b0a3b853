"""SmoothQuant (Xiao et al. 2023): a few channels of the activations are huge, and would waste an int8 scale."""

import copy
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import onnx
from onnx import numpy_helper

from runtime.model.sessions import Feeds, cpu_session

# The share of the outliers' size that moves into the weights.
_STRENGTH = 0.6


def smooth(model: onnx.ModelProto, samples: Sequence[Feeds]) -> onnx.ModelProto:
    """The same function, with each product's input channels scaled down and its weights scaled up to match."""
    model = copy.deepcopy(model)
    weights = {tensor.name: tensor for tensor in model.graph.initializer if len(tensor.dims) == 2}
    products = defaultdict(list)
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in weights:
            products[node.input[0]].append(node)
    # Where layers share a weight, as in ALBERT, one scaling cannot serve them all.
    uses = Counter(name for node in model.graph.node for name in node.input)
    inputs = [name for name, nodes in products.items() if all(uses[node.input[1]] == 1 for node in nodes)]
    for name, peaks in _channel_peaks(model, inputs, samples).items():
        # A channel that is small in the samples may be large on other texts, so channels are only scaled down.
        scales = np.maximum(peaks / max(np.median(peaks), 1e-6), 1).astype(np.float32) ** _STRENGTH
        for tensor in (weights[node.input[1]] for node in products[name]):
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor) * scales[:, None], tensor.name))
        model.graph.initializer.append(numpy_helper.from_array(1 / scales, f"{name}.scales"))
        scaling = onnx.helper.make_node("Mul", [name, f"{name}.scales"], [f"{name}.smooth"], f"{name}.smoothing")
        first = next(at for at, node in enumerate(model.graph.node) if node is products[name][0])
        for node in products[name]:
            node.input[0] = scaling.output[0]
        model.graph.node.insert(first, scaling)
    return model


def _channel_peaks(model: onnx.ModelProto, names: list[str], samples: Sequence[Feeds]) -> dict[str, np.ndarray]:
    probe = copy.deepcopy(model)
    probe.graph.output.extend(onnx.helper.make_empty_tensor_value_info(name) for name in names)
    session = cpu_session(probe.SerializeToString())
    peaks: dict[str, np.ndarray] = {}
    for feeds in samples if names else ():
        outputs = session.run(names, {put.name: feeds[put.name] for put in session.get_inputs()})
        for name, output in zip(names, outputs, strict=True):
            peaks[name] = np.maximum(peaks.get(name, 0), np.abs(output).reshape(-1, output.shape[-1]).max(0))
    return peaks

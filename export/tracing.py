"""PyTorch modules to ONNX graphs with dynamic shapes."""

import gc
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import onnx
import torch
from onnx.utils import Extractor
from torch import Tensor, nn

from runtime.model.sessions import Feeds

_OPSET = 18
# The feeds whose dynamic dimensions are not (texts, tokens).
_AXES = {
    "lengths": ("texts",),
    "attributes": ("texts",),
    "sources": ("rows",),
    "queries": ("rows",),
    "features": ("rows", "tokens"),
}


class _SideBySide(nn.Module):
    """Several graphs as one, since each call of the exporter spends a second before it looks at the module."""

    def __init__(self, graphs: nn.ModuleDict) -> None:
        super().__init__()
        self.graphs = graphs

    def forward(self, inputs: list[list[Tensor]]) -> list[Tensor]:
        return [graph(*own) for graph, own in zip(self.graphs.values(), inputs, strict=True)]


def trace(graphs: nn.ModuleDict, samples: Mapping[str, Feeds]) -> dict[str, onnx.ModelProto]:
    """Each graph's inputs are named like its module's arguments, and its output is `output`."""
    arguments = {name: list(inspect.signature(graph.forward).parameters) for name, graph in graphs.items()}
    # The tracer takes a dimension of size 1 for a constant.
    tensors = [
        [torch.from_numpy(np.concatenate([samples[name][key]] * 2)) for key in keys] for name, keys in arguments.items()
    ]
    axes = [[dict(enumerate(_AXES.get(key, ("texts", "tokens")))) for key in keys] for keys in arguments.values()]
    with _no_garbage_collection():
        program = torch.onnx.export(
            _SideBySide(graphs).train(graphs.training),
            (tensors,),
            input_names=[f"{name}:{key}" for name, keys in arguments.items() for key in keys],
            output_names=[f"{name}:output" for name in arguments],
            dynamic_shapes=[axes],
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    whole = Extractor(program.model_proto)
    return {name: _extract(whole, name, keys) for name, keys in arguments.items()}


def _extract(whole: Extractor, name: str, keys: list[str]) -> onnx.ModelProto:
    model = whole.extract_model([f"{name}:{key}" for key in keys], [f"{name}:output"])
    graph = model.graph
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [it.removeprefix(f"{name}:") for it in names]
    for value in (*graph.input, *graph.output, *graph.value_info):
        value.name = value.name.removeprefix(f"{name}:")
    # The exporter notes a stack trace, with the paths of this machine, on every node.
    for part in (*graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
    return model


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """The exporter makes so many objects that the collector would walk through all of PyTorch's several times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()

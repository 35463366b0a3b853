"""Rewriting an ONNX graph, and finding its linear layers."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import onnx
import onnx_ir as ir
from numpy.typing import NDArray
from onnx_ir.passes.common import RemoveUnusedNodesPass

from export.graphs import CONTRIB


class Linear(NamedTuple):
    input: ir.Value
    output: ir.Value
    weight: NDArray[np.float32]
    """(inputs, outputs)."""
    bias: NDArray[np.float32]


class Editor:
    """A copy of a graph. Nodes are added in any order, and those that nothing reads are dropped at the end."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self.model = ir.from_proto(model)
        self.graph = self.model.graph
        self.graph.opset_imports.setdefault(CONTRIB, 1)
        self._names = set(ir.convenience.create_value_mapping(self.graph)) | {node.name for node in self.graph}

    def nodes(self, op_type: str) -> list[ir.Node]:
        return [node for node in self.graph if node.op_type == op_type]

    def add(self, op_type: str, *inputs: Any, domain: str = "", **attributes: Any) -> ir.Value:
        """The output of a new node. An input is a value, None, or the content of a new constant."""
        values = [it if it is None or isinstance(it, ir.Value) else self._constant(it) for it in inputs]
        output = ir.Value(name=self._name(op_type))
        self.graph.append(ir.node(op_type, values, attributes, domain=domain, outputs=[output], name=output.name))
        return output

    def replace(self, old: ir.Value, new: ir.Value) -> None:
        """`new` takes the readers of `old`, other than the node that makes `new`, and its name."""
        for node, position in old.uses():
            if node is not new.producer():
                node.replace_input_with(position, new)
        if old.is_graph_output():
            new.type, new.shape = old.type, old.shape
            self.graph.outputs[self.graph.outputs.index(old)] = new
        old.name, new.name = new.name, old.name

    def prune(self) -> None:
        self.graph.sort()
        RemoveUnusedNodesPass()(self.model)

    def finish(self) -> bytes:
        self.prune()
        model = ir.to_proto(self.model)
        # A rewrite may outdate the shapes that were noted, and ONNX Runtime infers them anew.
        del model.graph.value_info[:]
        content: bytes = model.SerializeToString()
        return content

    def linears(self) -> Iterator[Linear]:
        """Each product with a constant matrix, together with the addition of its bias."""
        for node in list(self.graph):
            if node.op_type not in ("MatMul", "Gemm") or (weight := constant(node.inputs[1])) is None:
                continue
            settings, output = {name: it.value for name, it in node.attributes.items()}, node.outputs[0]
            if weight.ndim != 2 or settings.get("transA") or {settings.get(it, 1) for it in ("alpha", "beta")} != {1}:
                continue
            weight = weight.T if settings.get("transB") else weight
            bias: NDArray[Any] | None = np.zeros(weight.shape[1], np.float32)
            if len(node.inputs) == 3:
                bias = constant(node.inputs[2])
            elif (reader := only_reader(output)) and reader.op_type == "Add":
                added = constant(next((it for it in reader.inputs if it is not output), None))
                if added is not None and added.shape == weight.shape[1:]:
                    bias, output = added, reader.outputs[0]
            if bias is not None and bias.shape == weight.shape[1:] and node.inputs[0]:
                yield Linear(node.inputs[0], output, weight, bias)

    def _constant(self, content: Any) -> ir.Value:
        name = self._name("constant")
        value = ir.val(name, const_value=ir.tensor(np.array(content, order="C"), name=name))
        self.graph.register_initializer(value)
        return value

    def _name(self, stem: str) -> str:
        while (name := f"{stem}.{len(self._names)}") in self._names:
            stem += "_"
        self._names.add(name)
        return name


def constant(value: ir.Value | None) -> NDArray[Any] | None:
    tensor = None if value is None else ir.convenience.get_const_tensor(value)
    return None if tensor is None else tensor.numpy()


def only_reader(value: ir.Value) -> ir.Node | None:
    readers = value.consumers()
    return readers[0] if len(readers) == 1 and not value.is_graph_output() else None

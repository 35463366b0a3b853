"""The CPU graphs, in steps from all of the encoder in int8 to none of it."""

from collections.abc import Iterator, Mapping

import onnx

from export.graphs import CONTRIB
from export.quantization.activations import Channels
from export.quantization.attention import unfuse_attention
from export.quantization.editing import Editor, Linear
from export.quantization.int8 import quantise_linears, quantise_vocabulary
from runtime.model.sessions.cpu import TAKES_BATCHES

# The parts of the encoder that are in int8. The input of a feed-forward block's second product has outliers, so it is
# the first to be left in fp32.
_STEPS = {
    "int8": ("attention", "feed-forward input", "feed-forward output"),
    "int8, with the feed-forward outputs in fp32": ("attention", "feed-forward input"),
    "int8, with the feed-forward blocks in fp32": ("attention",),
    "fp32, with the vocabulary in int8": (),
}
_ACTIVATIONS = ("Gelu", "FastGelu", "Relu")
# The scales leave room for texts that are unlike the sample. Normalisation bounds an encoder's activations, and their
# peaks are on the special tokens that every text has. A head has no such bound, and minds rounding less.
_ENCODER_HEADROOM, _HEAD_HEADROOM = 1.15, 1.5


def int8_variants(encoder: onnx.ModelProto, channels: Mapping[str, Channels]) -> Iterator[tuple[str, bytes]]:
    """The encoder's graph and its description, with more of it left in fp32 at each step."""
    for description, parts in _STEPS.items():
        editor = _for_batches(encoder)
        quantise_vocabulary(editor)
        layers = [layer for layer in _wide_layers(editor) if _part(layer) in parts]
        quantise_linears(editor, layers, channels, _ENCODER_HEADROOM)
        yield description, editor.finish()
    yield "fp32", _for_batches(encoder).finish()


def int8_head(head: onnx.ModelProto, channels: Mapping[str, Channels]) -> bytes:
    """Only the encoder's vectors are smoothed. In the narrow layers, that would take back much of the time saved."""
    editor = Editor(head)
    quantise_linears(editor, _wide_layers(editor), channels, _HEAD_HEADROOM, lambda value: value.is_graph_input())
    return editor.finish()


def _for_batches(encoder: onnx.ModelProto) -> Editor:
    editor = Editor(encoder)
    editor.model.metadata_props[TAKES_BATCHES] = "yes"
    # An int8 product adds its bias at no cost. ONNX Runtime fuses the others again as it loads the graph.
    for node in editor.nodes("BiasGelu"):
        editor.replace(node.outputs[0], editor.add("Gelu", editor.add("Add", *node.inputs), domain=CONTRIB))
    editor.prune()
    unfuse_attention(editor)
    return editor


def _part(layer: Linear) -> str:
    """A feed-forward block is known by its width or, if it was pruned to the encoder's or less, by its activation."""
    maker, (inputs, outputs) = layer.input.producer(), layer.weight.shape
    if any(reader.op_type in _ACTIVATIONS for reader in layer.output.consumers()):
        return "feed-forward input"
    if (maker and maker.op_type in _ACTIVATIONS) or inputs > outputs:
        return "feed-forward output"
    return "feed-forward input" if inputs < outputs else "attention"


def _wide_layers(editor: Editor) -> list[Linear]:
    """The layer of the three logits stays in fp32: it is cheap, and the most sensitive to rounding."""
    return [layer for layer in editor.linears() if layer.weight.shape[1] > 3]

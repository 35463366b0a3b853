"""A network as ONNX graphs, with attention and GELU as ONNX Runtime's fused operators."""

import copy
from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.onnx_model_bert import BertOnnxModel
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import bidirectional_mask_function

from export.recording import RecordingSessions
from export.tracing import trace
from runtime.errors import ModelError
from runtime.model.readers import READERS
from runtime.model.sessions import Feeds
from train.models import Network
from train.models.base import TorchSessions

_ATTENTION = "ave_onnx"
CONTRIB = "com.microsoft"
_MAX_WEIGHTS = 500_000_000


def export_graphs(network: Network) -> dict[str, onnx.ModelProto]:
    """Each of the network's graphs in fp32."""
    if (weights := sum(weight.numel() for weight in network.parameters())) > _MAX_WEIGHTS:
        raise ModelError(f"The model has {weights:,} weights, and an ONNX file holds at most {_MAX_WEIGHTS:,}.")
    samples = _sample_feeds(network)
    AttentionInterface.register(_ATTENTION, _fused_attention)
    AttentionMaskInterface.register(_ATTENTION, _key_lengths)
    usual = network.encoder.config._attn_implementation
    network.encoder.set_attn_implementation(_ATTENTION)
    try:
        return {name: fuse(graph) for name, graph in trace(network.graphs, samples).items()}
    except torch.onnx.OnnxExporterError as error:
        raise ModelError(f"PyTorch cannot turn this {network.encoder.config.model_type} model into ONNX.") from error
    finally:
        network.encoder.set_attn_implementation(usual)


def _sample_feeds(network: Network) -> dict[str, Feeds]:
    """What the runtime's own reader feeds each graph."""
    recording = RecordingSessions(TorchSessions(network))
    reader = READERS[network.assets.config.reader](network.assets, recording)
    list(reader.read([reader.prepare_attributes(text, "abc") for text in ("a b c d e", "a b c d e f g h i")]))
    return dict(recording.runs)


def fuse(model: onnx.ModelProto, residuals: bool = False) -> onnx.ModelProto:
    """Fuse GELU. With `residuals`, also fuse each normalisation with its residual, which is faster on CUDA only."""
    options = FusionOptions("bert")
    options.enable_attention = options.enable_embed_layer_norm = options.enable_shape_inference = False
    options.enable_rotary_embeddings = False
    # The fusion fails on a normalisation with no bias, such as ModernBERT's.
    norms = [node for node in model.graph.node if node.op_type == "LayerNormalization"]
    options.enable_skip_layer_norm = residuals and all(len(node.input) == 3 for node in norms)
    fused = BertOnnxModel(copy.deepcopy(model))
    _drop_head_reshapes(fused)
    fused.optimize(options)
    fused.topological_sort()
    result: onnx.ModelProto = fused.model
    if all(opset.domain != CONTRIB for opset in result.opset_import):
        result.opset_import.append(onnx.helper.make_opsetid(CONTRIB, 1))
    return result


def _drop_head_reshapes(model: BertOnnxModel) -> None:
    """transformers splits the heads before attention and joins them after, and the operator does both itself."""
    makers, readers = model.output_name_to_node(), model.input_name_to_nodes()
    for attention in model.get_nodes_by_op_type("MultiHeadAttention"):
        for position in range(3):
            path = model.match_parent_path(attention, ["Reshape", "Reshape"], [position, 0], makers)
            # A projection of its own has the operator's shape. A slice of a joint one need not.
            if path and makers[path[-1].input[0]].op_type in ("Add", "MatMul"):
                attention.input[position] = path[-1].input[0]
        if path := model.match_child_path(attention, ["Reshape", "Reshape"], None, readers):
            model.replace_input_of_all_nodes(path[-1].output[0], attention.output[0])
    model.prune_graph()


def _key_lengths(
    *, attention_mask: Tensor, mask_function: Callable[..., Any], **_: Any
) -> tuple[Tensor, Tensor | None]:
    """Padding as lengths, with which CUDA takes its fused kernels, and a bias for local attention."""
    lengths = attention_mask.sum(1, dtype=torch.int32)
    if mask_function is bidirectional_mask_function:
        return lengths, None
    positions = torch.arange(attention_mask.shape[1])
    allowed = mask_function(0, 0, positions[:, None], positions[None])
    return lengths, torch.where(allowed, 0.0, -1e4)[None, None]


def _fused_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: tuple[Tensor, Tensor | None],
    *,
    scaling: float,
    **_: Any,
) -> tuple[Tensor, None]:
    """Emit ONNX Runtime's operator directly: finding attention by pattern breaks when transformers changes."""
    texts, heads, tokens, size = query.shape
    flat = [part.transpose(1, 2).flatten(2) for part in (query, key, value)]
    output = torch.onnx.ops.symbolic(
        f"{CONTRIB}::MultiHeadAttention",
        [*flat, None, *(part for part in mask if part is not None)],
        {"num_heads": heads, "scale": scaling},
        dtype=query.dtype,
        shape=flat[0].shape,
        version=1,
    )
    return output.view(texts, tokens, heads, size), None

"""A Hugging Face encoder and its tokenizer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoModelForQuestionAnswering, AutoTokenizer, PreTrainedModel

from runtime.errors import ModelError
from runtime.text.tokenizing import SpecialTokens, Tokenizer
from train.models.cpu_attention import lighten_attention

_KNOWLEDGE_TOKENS = {"[SEEN]": " seen", "[UNSEEN]": " unseen"}
_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")


@dataclass(frozen=True)
class Pretrained:
    encoder: PreTrainedModel
    tokenizer: Tokenizer


def load_pretrained(name: str) -> Pretrained:
    """For products: with the two knowledge tokens added."""
    words, config = load_words(name)
    with loading(name):
        encoder = AutoModel.from_pretrained(name, **_options(config))
    lighten_attention(encoder)
    ids = special_ids(words)
    words.add_tokens(list(_KNOWLEDGE_TOKENS), special_tokens=True)
    if len(words) > encoder.config.vocab_size:
        encoder.resize_token_embeddings(len(words), mean_resizing=False)
    vectors = encoder.get_input_embeddings().weight.data
    for token, meaning in _KNOWLEDGE_TOKENS.items():
        ids.append(words.convert_tokens_to_ids(token))
        vectors[ids[-1]] = vectors[words.encode(meaning, add_special_tokens=False)].mean(0)
    tokenizer = Tokenizer(words.backend_tokenizer.to_str(), SpecialTokens(*ids))
    return Pretrained(without_pooler(encoder), tokenizer)


def load_for_questions(name: str, words: Any, config: Any) -> tuple[PreTrainedModel, nn.Linear | None]:
    """The encoder, and its start and end head if it was trained on questions."""
    with loading(name):
        model, report = AutoModelForQuestionAnswering.from_pretrained(
            name, output_loading_info=True, **_options(config)
        )
    encoder, head = without_pooler(model.base_model), getattr(model, "qa_outputs", None)
    if not isinstance(head, nn.Linear) or head.out_features != 2 or not _is_encoder_and_head(model, head, words):
        raise ModelError(f"{name!r} is not BERT-like: it is more than an encoder and one linear layer of logits.")
    lighten_attention(encoder)
    return encoder, None if report["missing_keys"] else head


@torch.no_grad()
def _is_encoder_and_head(model: PreTrainedModel, head: nn.Linear, words: Any) -> bool:
    """Whether the encoder and the head alone give the model's logits. Longformer's, for example, do not."""
    inputs = words("Who built it?", "It was built by a miller. " * 8, return_tensors="pt")
    ours = head(model.base_model(**inputs)[0])[..., 0]
    return torch.allclose(ours, model(**inputs).start_logits, atol=1e-4)


def load_words(name: str) -> tuple[Any, Any]:
    """The tokenizer and the configuration of a BERT-like model."""
    with loading(name):
        config, words = AutoConfig.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    if None in special_ids(words) or not words.is_fast or config.is_encoder_decoder or not positions(config) > 0:
        raise ModelError(
            f"{name!r} is not BERT-like: it must be an encoder, with a fast tokenizer that has CLS, SEP, PAD and UNK."
        )
    if len(words) <= len(words.all_special_ids):
        raise ModelError(f"{name!r} has no tokenizer files, such as tokenizer.json.")
    return words, config


def special_ids(words: Any) -> list[Any]:
    return [words.cls_token_id, words.sep_token_id, words.pad_token_id, words.unk_token_id]


def positions(config: Any) -> int:
    """The longest sequence that the encoder reads. RoBERTa keeps its first two positions for padding."""
    return int(getattr(config, "max_position_embeddings", 0)) - 2


@contextmanager
def loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub, transformers and safetensors each have errors of their own.
        raise ModelError(f"Cannot load the model {name!r}: {error}") from error


def _options(config: Any) -> dict[str, Any]:
    # On the CPU, dropout inside attention and PyTorch's fused attention cost up to two fifths of a step.
    config.update({key: 0.0 for key in _ATTENTION_DROPOUTS if hasattr(config, key)})
    attention = None if torch.cuda.is_available() else "eager"
    return {"config": config, "dtype": torch.float32, "attn_implementation": attention}


def without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    if hasattr(encoder, "pooler"):
        encoder.pooler = None  # type: ignore[assignment]
    return encoder


def length_mask(lengths: Tensor, width: int) -> Tensor:
    return torch.arange(width, device=lengths.device) < lengths[:, None]


def encode(encoder: PreTrainedModel, lengths: Tensor, width: int, **inputs: Tensor) -> Tensor:
    """The last hidden states of sequences that are padded on the right."""
    hidden: Tensor = encoder(attention_mask=length_mask(lengths, width), **inputs).last_hidden_state
    return hidden

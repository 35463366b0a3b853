"""A Hugging Face encoder and its tokenizer, with the two knowledge tokens added."""

from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel

from runtime.errors import ModelError
from runtime.text.tokenizing import SpecialTokens, Tokenizer

_KNOWLEDGE_TOKENS = {"[SEEN]": " seen", "[UNSEEN]": " unseen"}
_ATTENTION_DROPOUTS = ("attention_probs_dropout_prob", "attention_dropout")


@dataclass(frozen=True)
class Pretrained:
    encoder: PreTrainedModel
    tokenizer: Tokenizer
    positions: int
    """The longest sequence that the encoder reads."""


def load_pretrained(name: str) -> Pretrained:
    try:
        words = AutoTokenizer.from_pretrained(name)
        config = AutoConfig.from_pretrained(name)
        # On the CPU, dropout inside attention and PyTorch's fused attention cost up to two fifths of a step.
        config.update({key: 0.0 for key in _ATTENTION_DROPOUTS if hasattr(config, key)})
        attention = None if torch.cuda.is_available() else "eager"
        encoder = AutoModel.from_pretrained(name, config=config, dtype=torch.float32, attn_implementation=attention)
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot load the encoder {name!r}: {error}") from error
    ids = [words.cls_token_id, words.sep_token_id, words.pad_token_id, words.unk_token_id]
    if None in ids or not words.is_fast:
        raise ModelError(f"{name!r} is not BERT-like: it needs a fast tokenizer with CLS, SEP, PAD and UNK tokens.")
    words.add_tokens(list(_KNOWLEDGE_TOKENS), special_tokens=True)
    if len(words) > encoder.config.vocab_size:
        encoder.resize_token_embeddings(len(words), mean_resizing=False)
    vectors = encoder.get_input_embeddings().weight.data
    for token, meaning in _KNOWLEDGE_TOKENS.items():
        ids.append(words.convert_tokens_to_ids(token))
        vectors[ids[-1]] = vectors[words.encode(meaning, add_special_tokens=False)].mean(0)
    tokenizer = Tokenizer(words.backend_tokenizer.to_str(), SpecialTokens(*ids))
    # RoBERTa keeps its first two positions for padding.
    return Pretrained(without_pooler(encoder), tokenizer, encoder.config.max_position_embeddings - 2)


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

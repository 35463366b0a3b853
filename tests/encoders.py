"""Tiny real encoders with random weights, saved as Hugging Face folders."""

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from export.demo.sample import sample_products

SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
CONFIGS = {
    "bert": SIZE,
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "roberta": SIZE | {"type_vocab_size": 1},
    "modernbert": SIZE | {"local_attention": 8, "cls_token_id": 0, "sep_token_id": 2, "eos_token_id": 2},
}
CORPUS = [product.text for product in sample_products(300)] + ["abcdefghijklmnopqrstuvwxyz 赤いコットンシャツ :[]<>"]


def make_tokenizer(kind, inputs=("input_ids", "attention_mask")):
    """WordPiece, byte-level BPE or Unigram, with the special tokens that each usually has."""
    names = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"] if kind == "wordpiece" else ["<s>", "<pad>", "</s>", "<unk>"]
    options = {"vocab_size": 900, "special_tokens": names, "show_progress": False}
    if kind == "wordpiece":
        # Training WordPiece does not repeat exactly, so its vocabulary is the corpus's words and letters.
        split, lower = pre_tokenizers.BertPreTokenizer(), normalizers.BertNormalizer()
        words = {word for text in CORPUS for word, _ in split.pre_tokenize_str(lower.normalize_str(text))}
        letters = set("".join(words))
        pieces = {word for word in words if word.isascii()} | letters | {f"##{letter}" for letter in letters}
        vocabulary = {piece: index for index, piece in enumerate(names + sorted(pieces))}
        backend = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
        backend.normalizer, backend.pre_tokenizer = lower, split
        backend.add_special_tokens(names)
        backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    elif kind == "bytes":
        backend = Tokenizer(models.BPE())
        backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        backend.train_from_iterator(CORPUS, trainers.BpeTrainer(initial_alphabet=alphabet, **options))
    else:
        backend = Tokenizer(models.Unigram())
        backend.pre_tokenizer = pre_tokenizers.Metaspace()
        backend.train_from_iterator(CORPUS, trainers.UnigramTrainer(unk_token="<unk>", **options))
    # As all-MiniLM-L6-v2 does, it carries a cut and a padding of its own.
    backend.enable_truncation(16)
    backend.enable_padding(length=16)
    roles = dict(zip(["cls_token", "pad_token", "sep_token", "unk_token"], names, strict=True))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=backend, model_input_names=list(inputs), **roles)


def save_encoder(family, folder, kind=transformers.AutoModel):
    inputs = ["input_ids", "attention_mask", *["token_type_ids"] * (family == "bert")]
    tokenizer = make_tokenizer("wordpiece" if family in ("bert", "distilbert") else "bytes", inputs)
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        max_position_embeddings=160,
        pad_token_id=1,
        bos_token_id=0,
        **CONFIGS[family],
    )
    torch.manual_seed(0)
    kind.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder

"""How well an attribute's name describes its values (Shinzato et al. 2022, section 4.3)."""

from collections.abc import Sequence

import torch

from runtime.model.readers.base import batch_by_tokens, pad
from runtime.values.knowledge import Knowledge
from train.models.encoder import Pretrained, encode

_VALUES = 16
_PHRASE_TOKENS = 24


@torch.no_grad()
def name_similarity(attributes: Sequence[str], knowledge: Knowledge, pretrained: Pretrained) -> dict[str, float]:
    """The cosine between the CLS vector of each name and the mean of those of its commonest values."""
    tokenizer, special = pretrained.tokenizer, pretrained.tokenizer.special
    values = {name: [stats.spelling for stats in knowledge.most_frequent(name, _VALUES)] for name in attributes}
    phrases = dict.fromkeys(phrase for name, own in values.items() for phrase in (name, *own))
    rows = [(phrase, [special.cls, *tokenizer.ids(phrase)[:_PHRASE_TOKENS], special.sep]) for phrase in phrases]
    vectors: dict[str, torch.Tensor] = {}
    for batch in batch_by_tokens(rows, lambda row: len(row[1]), 1024):
        ids, lengths = map(torch.from_numpy, pad([ids for _, ids in batch], special.pad))
        hidden = encode(pretrained.encoder.eval(), lengths, ids.shape[1], input_ids=ids)
        vectors.update(zip((phrase for phrase, _ in batch), hidden[:, 0].clone(), strict=True))
    means = {name: torch.stack([vectors[value] for value in own]).mean(0) for name, own in values.items() if own}
    return {name: round(torch.cosine_similarity(vectors[name], mean, 0).item(), 3) for name, mean in means.items()}

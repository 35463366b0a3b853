"""A new model's configuration and profile."""

from typing import Any

import numpy as np

from runtime.catalogue.product import commonest_values
from runtime.errors import ModelError
from runtime.model.assets import Assets
from runtime.model.configuration import ModelConfig, PairTemplate, Syntax
from runtime.model.profile import CatalogueProfile
from runtime.model.trained_texts import TrainedTexts
from runtime.schema import Schema
from runtime.text.tokenizing import SpecialTokens, Tokenizer
from runtime.values.knowledge import Knowledge
from train.data.counting import (
    compatibility_attributes,
    negatable_attributes,
    overlapping_attributes,
    range_end_attributes,
)
from train.data.dataset import Dataset
from train.models.encoder import Pretrained, positions, special_ids
from train.models.name_similarity import name_similarity
from train.recipe import QUESTION_TOKENS, Recipe

_WINDOW_LIMITS = (64, 256)
_SPAN_LIMITS = (16, 48)
# With a usual question, that is the 384 tokens that such models are trained on.
_WINDOW_TOKENS = 360
_LONGEST_ANSWER = 30


def product_assets(dataset: Dataset, pretrained: Pretrained, recipe: Recipe) -> Assets:
    """Size windows and spans to the data, so the encoder never reads positions that it was not trained on."""
    tokenizer, attributes = pretrained.tokenizer, dataset.schema.attributes
    sample = dataset.train[:: 1 + len(dataset.train) // 5000]
    texts = [len(tokenizer.tokenize(item.document).ids) for item in sample]
    values = [len(tokenizer.ids(value)) for item in sample for label in item.labels.values() for value in label.values]
    limit = positions(pretrained.encoder.config)
    query = min(recipe.query_tokens, limit // 2 - 2)
    room = limit - 2 - (query if recipe.reader == "pair" else 0)
    window = min(int(np.clip(np.percentile(texts, 99.5), *_WINDOW_LIMITS)), room)
    config = ModelConfig(
        reader=recipe.reader,
        special_tokens=tokenizer.special,
        window_tokens=window,
        query_tokens=query,
        longest_span=min(int(np.clip(2 + np.percentile(values or [0], 99.9), *_SPAN_LIMITS)), window // 2),
        uses_knowledge=recipe.knowledge,
        attributes=attributes,
    )
    several = {name for item in dataset.train for name, label in item.labels.items() if len(label.values) > 1}
    profile = CatalogueProfile(
        columns=dataset.columns,
        commonest=commonest_values(item.product for item in dataset.own),
        fields=dataset.fields,
        categories=dataset.schema.categories,
        separators=dataset.separators,
        single_valued=frozenset(attributes) - several,
        overlapping=overlapping_attributes(dataset.train),
        negatable=negatable_attributes(dataset.train),
        own_only=frozenset(attributes) - compatibility_attributes(dataset.train),
        whole_ranges=frozenset(attributes) - range_end_attributes(dataset.train),
        unchecked=dataset.unchecked,
        name_similarity=name_similarity(attributes, dataset.knowledge, pretrained),
    )
    trained = TrainedTexts.of(item.document for item in dataset.own)
    return Assets(config, profile, tokenizer, dataset.knowledge, dataset.schema, trained_texts=trained)


def question_assets(
    words: Any, config: Any, question_tokens: int = QUESTION_TOKENS, syntax: Syntax | None = None
) -> Assets:
    """The inputs are laid out as in Hugging Face's QA models, so that training can continue from one of those."""
    cls, sep, pad, unk = special_ids(words)
    special = SpecialTokens(cls, sep, pad, unk, seen=sep, unseen=sep)
    form = _pair_template(words)
    room = positions(config) - len(form.before + form.between + form.after)
    question = min(question_tokens, room // 3)
    window = min(_WINDOW_TOKENS, room - question)
    own = ModelConfig(
        reader="questions",
        special_tokens=special,
        window_tokens=window,
        query_tokens=question,
        longest_span=min(_LONGEST_ANSWER, window // 2),
        pair_template=form,
        syntax=syntax,
    )
    tokenizer = Tokenizer(words.backend_tokenizer.to_str(), special, verbatim=True)
    return Assets(own, CatalogueProfile(), tokenizer, Knowledge(), Schema((), {}))


def _pair_template(words: Any) -> PairTemplate:
    pair = words("a", "b")
    ids, parts = pair["input_ids"], pair.sequence_ids()
    question, text = ([at for at, part in enumerate(parts) if part == number] for number in (0, 1))
    if ids[0] != words.cls_token_id or not question or not text:
        raise ModelError(f"{words.name_or_path!r} is not BERT-like: its tokenizer does not begin a pair with CLS.")
    return PairTemplate(
        before=tuple(ids[: question[0]]),
        between=tuple(ids[question[-1] + 1 : text[0]]),
        after=tuple(ids[text[-1] + 1 :]),
        text_segment=pair["token_type_ids"][text[0]] if "token_type_ids" in pair else 0,
    )

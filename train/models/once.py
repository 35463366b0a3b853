"""Training the `once` reader."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from runtime._gazetteer import gazetteer_features
from runtime.model.assets import Assets
from runtime.model.readers.base import batch_by_tokens
from runtime.model.readers.once import attribute_ids, query_inputs, text_inputs
from runtime.values.knowledge import Matches, StatsByAttribute, ValueStats
from train.data.examples import Example, Target
from train.data.knowledge_dropout import as_if_unseen, dropper
from train.losses.blank_competition import apply_competition
from train.models.base import Network
from train.models.once_graphs import Head, QueryPooler, TextEncoder
from train.recipe import Recipe

_Key = tuple[str, bool, bool]
"""A query: its attribute, whether it has values, and whether it counts as trained."""


class OnceNetwork(Network):
    def __init__(self, encoder: PreTrainedModel, assets: Assets) -> None:
        super().__init__(encoder, assets)
        width = encoder.config.hidden_size
        self._ids = attribute_ids(assets)
        self._knowledge = assets.reader_knowledge
        self._encoded: dict[_Key, tuple[Tensor, Tensor]] = {}
        pooler = QueryPooler(width, len(self._ids))
        self.graphs = nn.ModuleDict({"encoder": TextEncoder(encoder), "query": pooler, "head": Head(width)})

    def split(self, example: Example) -> list[tuple[Example, int]]:
        return [(example, len(example.window.ids) + 2)]

    def forward(
        self, examples: Sequence[Example], recipe: Recipe, random: Random, step: int
    ) -> tuple[Tensor, list[tuple[Example, Target]]]:
        feeds = text_inputs([example.window for example in examples], self.assets.tokenizer.special)
        width = feeds["ids"].shape[1]
        rows, sources, queries, found = [], [], [], []
        for source, example in enumerate(examples):
            window = example.window
            matches = self._knowledge.find(window.document, *window.extent)
            matches = as_if_unseen(matches, example, recipe, random)
            asked = [(example.targets, True, matches)]
            if recipe.token_mixing and (again := [t for t in example.targets if random.random() < recipe.mixed_share]):
                asked.append((again, False, _untrained(matches, {t.attribute for t in again}, example.listed)))
            for targets, seen, known in asked:
                names = [target.attribute for target in targets]
                found.append((known, window.table, names))
                rows += [(example, target) for target in targets]
                sources += [source] * len(targets)
                queries += [(name, seen or example.listed, seen) for name in names]
        if step % recipe.query_refresh_steps == 0:
            self._encoded.clear()
        # Texts are encoded before queries: autocast caches a weight's first cast, and that must have a gradient.
        hidden = self.call("encoder", feeds)
        # Listed examples train only the head. Their invented values would teach the encoder that any word is one.
        listed = torch.tensor([example.listed for example in examples], device=hidden.device)
        hidden = torch.where(listed[:, None, None], hidden.detach(), hidden)
        vectors = self._query_vectors(queries, recipe, random)
        feeds |= {"sources": np.array(sources), "features": gazetteer_features(found, width)}
        return self.call("head", feeds, hidden=hidden, queries=vectors), rows

    def loss(self, logits: Tensor, rows: Sequence[tuple[Example, Target]], recipe: Recipe) -> Tensor:
        if recipe.dt_loss:
            inside = logits[:, 1:, 2].detach().float().sigmoid().cpu().numpy()
            rows = apply_competition(rows, inside, self.assets.profile.overlapping, recipe.blank_competition)
        return super().loss(logits, rows, recipe)

    def _query_vectors(self, queries: list[_Key], recipe: Recipe, random: Random) -> Tensor:
        """Encoding every query at each step would cost more than the texts, so they are cached, with no gradient."""
        distinct = {query: row for row, query in enumerate(dict.fromkeys(queries))}
        drop = dropper(recipe.knowledge_dropout, random)
        stale = [
            (key, self.expansion.query(key[0], seen=key[1], drop=drop)) for key in distinct if key not in self._encoded
        ]
        for batch in batch_by_tokens(stale, lambda item: len(item[1].ids), recipe.batch_tokens):
            feeds = query_inputs([query for _, query in batch], self.assets.tokenizer.special)
            with torch.no_grad():
                hidden = self.call("encoder", feeds)
            parts = torch.from_numpy(feeds["parts"]).to(hidden.device)
            self._encoded.update({key: (hidden[row], parts[row]) for row, (key, _) in enumerate(batch)})
        hidden, parts = (
            pad_sequence([self._encoded[key][part] for key in distinct], batch_first=True) for part in (0, 1)
        )
        ids = np.array([self._ids[name] if trained else 0 for name, _, trained in distinct])
        vectors = self.call("query", {"attributes": ids}, hidden=hidden, parts=parts)
        return vectors.index_select(0, torch.tensor([distinct[query] for query in queries], device=hidden.device))


def _untrained(matches: Matches, attributes: set[str], listed: bool) -> Matches:
    """The matches as they would be had these attributes never been trained on, and at most been given lists."""

    def thin(by_attribute: StatsByAttribute) -> StatsByAttribute:
        return {
            name: ValueStats(0, 0, listed=True) if name in attributes else stats
            for name, stats in by_attribute.items()
            if name not in attributes or (listed and stats.listed)
        }

    return Matches._make(
        [(start, end, key, thin(by_attribute)) for start, end, key, by_attribute in found] for found in matches
    )

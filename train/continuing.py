"""Continuing from a checkpoint: its products join the new ones, and its weights are where training starts."""

import copy
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from msgspec import structs

from runtime.catalogue.product import Product, text_id
from runtime.catalogue.reading import Catalogue
from runtime.catalogue.values import Values
from runtime.errors import InputError
from runtime.model.readers.once import attribute_ids
from runtime.schema import fold_name
from runtime.tabulating import counted
from train.checkpoint import Checkpoint
from train.data.dataset import Dataset
from train.models import NETWORKS, Network
from train.models.assets import product_assets
from train.models.cpu_attention import lighten_attention
from train.models.encoder import Pretrained
from train.recipe import Recipe, make_recipe

_PER_ATTRIBUTE = "graphs.query.learned.weight"
_EPOCH_SHARE = 1 / 3
_LEARNING_RATE = 1e-4


def continued_recipe(start: Checkpoint, name: str, preset: str, questions: bool, choices: Mapping[str, Any]) -> Recipe:
    """A recipe for the checkpoint's network, with a gentler rate, and fewer epochs if that has been trained."""
    config = start.network.assets.config
    if (config.reader == "questions") != questions:
        raise InputError("One of DATA and --continue-from is of questions, and the other of products.")
    if fixed := [option for option in ("encoder", "reader", "syntax", "query_tokens") if choices.get(option)]:
        raise InputError(f"--{fixed[0].replace('_', '-')} cannot change in a run that continues from a checkpoint.")
    own: dict[str, Any] = {"encoder": name, "reader": config.reader, "query_tokens": config.query_tokens}
    if not questions:
        rate = choices.get("learning_rate") or _LEARNING_RATE
        own |= {"knowledge": config.uses_knowledge, "learning_rate": rate}
    if start.catalogue.tuned_encoder:
        own["epoch_share"] = _EPOCH_SHARE
    return make_recipe(preset, questions=questions, **{**choices, **own})


def with_earlier_products(catalogue: Catalogue, start: Checkpoint) -> Catalogue:
    """The checkpoint's products too. One that comes again keeps its reviewed cells, and those that it now lacks."""
    if catalogue.questions is not None:
        return catalogue
    again = defaultdict(list)
    for product in catalogue.products:
        again[product.id].append(product)
    earlier, kept = _earlier_products(start), []
    sharing = Counter(product.id for product in earlier)
    for old in earlier:
        same = again.get(old.id, [])
        if sharing[old.id] > 1 or any(it.text != same[0].text for it in same):
            same = [it for it in same if text_id(it.text) == text_id(old.text)]
        if same:
            # With the new text and category, it is merged into the new product.
            given = {fold_name(name) for product in same for name in product.labels}
            labels = {n: it for n, it in old.labels.items() if it.author == "reviewer" or fold_name(n) not in given}
            old = replace(same[0], labels=labels)
        kept.append(old)
    lacking = counted(sum(it.id not in again for it in earlier), "product")
    note = f"Kept from the checkpoint: {lacking} that the data lacks."
    if not earlier:
        note = "The checkpoint is of an earlier release and has no products, so only what the data has will be known."
    return replace(catalogue, products=[*kept, *catalogue.products], notes=[*catalogue.notes, note])


def with_earlier_values(listed: Values, start: Checkpoint) -> Values:
    earlier = start.catalogue.listed
    return {name: earlier.get(name, {}) | listed.get(name, {}) for name in earlier | listed}


def trained_ids(start: Checkpoint) -> set[str]:
    return {row.id for row in start.catalogue.rows if not row.is_dev}


def continued_network(start: Checkpoint, dataset: Dataset, recipe: Recipe) -> Network:
    """A network for the dataset's attributes. Each that the checkpoint has keeps its vector."""
    old, encoder = start.network, copy.deepcopy(start.network.encoder)
    lighten_attention(encoder)
    assets = product_assets(dataset, Pretrained(encoder, old.assets.tokenizer), recipe)
    # These are meant to be by the pretrained encoder, which is gone.
    similarity = assets.profile.name_similarity | old.assets.profile.name_similarity
    assets = replace(assets, profile=structs.replace(assets.profile, name_similarity=similarity))
    network = NETWORKS[recipe.reader](encoder, assets)
    weights = old.state_dict()
    if _PER_ATTRIBUTE in weights:
        before = {fold_name(name): row for name, row in attribute_ids(old.assets).items()}
        vectors = network.state_dict()[_PER_ATTRIBUTE].clone()
        # Row 0 is the vector of an untrained attribute, which is what a new one has been so far.
        vectors[0] = weights[_PER_ATTRIBUTE][0]
        for name, row in attribute_ids(assets).items():
            vectors[row] = weights[_PER_ATTRIBUTE][before.get(fold_name(name), 0)]
        weights[_PER_ATTRIBUTE] = vectors
    network.load_state_dict(weights)
    return network


def _earlier_products(start: Checkpoint) -> list[Product]:
    """Their cells are joined again, since they show the columns' separators."""
    catalogue, separators = start.catalogue, start.network.assets.profile.separators
    products = []
    for row in catalogue.rows:
        if not (row.is_dev and catalogue.dev_was_given):
            lists = ((name, it) for name, it in row.labels.items() if name in separators and it.has_value)
            joined = {name: replace(it, cell=separators[name].join(it.values)) for name, it in lists}
            products.append(Product(row.text, row.category, row.labels | joined, row.id))
    return products

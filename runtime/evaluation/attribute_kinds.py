"""Rare against frequent attributes, and ambiguous against clear names (Shinzato et al. 2022, table 3)."""

from collections.abc import Collection
from statistics import median

from runtime.model.assets import Assets

RARE = 8
"""An attribute is rare if it has at least one training example, and fewer than this."""
KINDS = (
    "rare attributes",
    "frequent attributes",
    "ambiguous names",
    "clear names",
    "rare and ambiguous",
)


def attribute_kinds(attributes: Collection[str], assets: Assets) -> dict[str, set[str]]:
    """The attributes of each of KINDS. A name is ambiguous if it is less like its values than the median one."""
    examples = {name: count for name in attributes if (count := assets.knowledge.examples(name))}
    similarity = {name: cosine for name, cosine in assets.profile.name_similarity.items() if name in examples}
    middle = median(similarity.values()) if similarity else 0
    rare = {name for name, count in examples.items() if count < RARE}
    ambiguous = {name for name, cosine in similarity.items() if cosine < middle}
    members = (rare, examples.keys() - rare, ambiguous, similarity.keys() - ambiguous, rare & ambiguous)
    return dict(zip(KINDS, members, strict=True))

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.model.profile import CatalogueProfile
from runtime.pipeline.span_search import Candidate, apply_edge_rules
from runtime.text.document import read_document
from runtime.values.knowledge import Knowledge

KNOWLEDGE = Knowledge().with_values([("Claim", ["Strong Bones*", "Non-GMO"]), ("Vegan", ["Vegan"])])
ASSETS = SimpleNamespace(knowledge=KNOWLEDGE, profile=CatalogueProfile())


def tidy(document, start, end, attribute="Brand"):
    result = apply_edge_rules(Candidate(0, document, start, end, (1, 0, 0, 0)), attribute, ASSETS)
    return result and document.text[result.start : result.end]


def tidied(marked, attribute="Brand"):
    """What becomes of the span between the two bars."""
    document, span = read_document(marked.replace("¦", "")), read_document(marked.split("¦")[1]).text
    start = document.text.index(span)
    return tidy(document, start, start + len(span), attribute)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("¦⭐ Vesna¦ mug", "Vesna"),
        ("mug, ¦Teal 💙💙¦", "Teal"),
        ("¦**Vesna™**¦ mug", "Vesna"),
        ("¦• Vesna -¦ mug", "Vesna"),
        ('¦"Vesna¦ Works"', "Vesna"),
        ("¦🔥¦ mug", None),
        ("acid (¦Omega 3)¦ oil", "Omega 3"),
        ("¦Zinc (Picolinate¦) 50mg", "Zinc (Picolinate)"),
        ("¦Zinc [Picolinate¦ form] 50mg", "Zinc"),
        ("(¦UK) Large¦", "(UK) Large"),
        ("¦(Teal¦, 8)", "Teal"),
        ('¦17"¦ boot', '17"'),
        ("¦Kids'¦ boot", "Kids'"),
        ("¦50+¦ tablets", "50+"),
        ("tea ¦.8 oz.¦", ".8 oz."),
        ("¦हिंदी¦ book", "हिंदी"),
        ("mug ¦Brand¦: Old Mill", "Old Mill"),
        ("mug ¦brand¦: Old Mill Colour: red", "Old Mill"),
        ("¦Wool¦-Free hat", None),
        ("hat, not ¦wool¦", None),
        ("Faux ¦Fur¦ hat", None),
        ("¦Vesna¦-Free Shipping", "Vesna"),
        ("Knot ¦Vesna¦", "Vesna"),
        ("our ¦brand¦ is old", None),
        ("¦Brand¦: the one that we have sold for years", None),
    ],
)
def test_a_value_has_tidy_edges_and_is_not_its_attributes_name(marked, expected):
    assert tidied(marked) == expected


def test_what_the_labels_have_is_kept():
    assert tidied("for ¦Eye Health*¦", "Claim") == "Eye Health*"
    assert tidied("tea, non-¦GMO¦", "Claim") == "non-GMO"
    assert tidied("a ¦Vegan¦ boot", "Vegan") == "Vegan"


@given(st.text("ab ()[]*", min_size=1, max_size=12), st.data())
def test_brackets_always_pair(text, data):
    document = read_document(f"x{text}x")
    start = data.draw(st.integers(0, len(document.text) - 1))
    value = tidy(document, start, data.draw(st.integers(start + 1, len(document.text)))) or ""
    assert (value.count("("), value.count("[")) == (value.count(")"), value.count("]"))

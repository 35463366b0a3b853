import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.model.profile import CatalogueProfile
from runtime.pipeline.edge_rules import EdgeRules
from runtime.text.document import read_document
from runtime.text.span_edges import has_cues, names_another_product, negated_phrase
from runtime.values.knowledge import Knowledge

KNOWLEDGE = Knowledge().with_values([("Claim", ["Strong Bones*", "Non-GMO"]), ("Vegan", ["Vegan"])])
RULES = EdgeRules(CatalogueProfile(whole_ranges=frozenset(["Weight"])), KNOWLEDGE)


def tidy(document, start, end, attribute="Brand"):
    place = RULES.apply(document, start, end, attribute)
    return place and document.text[slice(*place)]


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


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("tea 8-¦12 oz¦", "8-12 oz"),
        ("tea 8¦–12 oz¦", "8-12 oz"),
        ("tea 8 ¦to 12 oz¦ bag", "8 to 12 oz"),
        ("tea, 8 - ¦12 oz¦", "8 - 12 oz"),
        ("tea ¦8oz¦ - 12OZ", "8oz - 12OZ"),
        ("tea 0,5~¦1,000 g¦", "0,5~1,000 g"),
        ("¦Size 8¦-9.5", "Size 8-9.5"),
        ("¦tea¦ 8-12 oz", "tea"),
        ("tea 16-¦12 oz¦", "12 oz"),
        ("tea 8 ct-¦12 oz¦", "12 oz"),
        ("Blend 7 - ¦12 oz¦", "12 oz"),
        ("tea, pack of 2-¦12 oz¦", "12 oz"),
        ("tea, 6-¦12 oz¦ cans", "12 oz"),
        ("DDR4-¦3200¦", "3200"),
        ("¦16¦-18-38", "16"),
    ],
)
def test_one_end_of_a_range_becomes_the_range_unless_the_labels_take_ends(marked, expected):
    assert tidied(marked, "Weight") == expected
    assert tidied("tea 8-¦12 oz¦", "Max weight") == "12 oz"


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


_WORDS = (
    "Non- non NOT faux- Fake imitation -Free compatible Compatible replacement for use with works goes pairs well also "
    "bought: Nike the steel"
)


@given(st.lists(st.sampled_from(_WORDS.split()), min_size=1, max_size=4), st.sampled_from(["", "-free", " cup"]))
def test_the_quick_test_for_cues_misses_no_rule(before, after):
    lead = " ".join(before).replace("- ", "-") + " " * (before[-1][-1] != "-")
    text, start, end = f"{lead}Teal{after}", len(lead), len(lead) + 4
    if negated_phrase(text, start, end) or names_another_product(text, start):
        assert has_cues(text, start, end)

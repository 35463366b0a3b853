from benchmarks.baselines import tfidf_ridge
from benchmarks.filling import hide_types, judge
from tests.products import labelled


def test_the_baseline_infers_a_value_and_learns_where_there_is_none():
    kinds = {"Running Shoes": ("Sports",), "Silk Tie": ("Formal",), "Gift Card": ()}
    train = [labelled(f"{text} {n}", None, {"Usage": usage}) for text, usage in kinds.items() for n in range(10)]
    test = [labelled(f"{text} {n}", None, {}) for n, text in enumerate(kinds)]
    assert [it.get("Usage") for it in tfidf_ridge.predict(train, test)] == ["Sports", "Formal", None]


def test_hidden_types_keep_their_rows_and_lose_every_label():
    products = [labelled(f"Item {n}", None, {"Product type": (str(n % 6),), "Color": ("Red",)}) for n in range(12)]
    train, hidden = hide_types(products, 0)
    assert [it.text for it in train] == [it.text for it in products]
    assert [it.text for it in train if not it.labels] == [it.text for it in hidden]
    assert (len(hidden), len({it.label("Product type") for it in hidden})) == (4, 2)


def test_only_the_published_protocol_minds_case_and_punctuation():
    products, answers = [labelled("a", None, {"Type": ("T-Shirts",)})], [{"Type": "t shirts"}]
    assert [judge(name, products, answers)[0].right for name in ("myntra", "wdc-pave-normalised")] == [True, False]

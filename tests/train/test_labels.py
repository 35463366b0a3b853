from dataclasses import replace
from random import Random

import pytest

from export.demo.sample import sample_products
from runtime import DataError
from runtime.values.alignment import align_product
from runtime.catalogue.product import Product
from runtime.pipeline.spans import Candidate, Decoding, to_span
from runtime.values.knowledge import ValueStats, Knowledge
from train.data.augmentation import Augmenter
from train.data.blanks import Blanks
from train.data.counting import count_knowledge, negatable_attributes, overlapping_attributes
from train.data.sampler import product_assets
from train.data.dataset import build_dataset
from train.models.encoder import load_pretrained
from train.data.knowledge_dropout import as_if_unseen, dropper
from train.recipe import Recipe
from train.data.examples import make_examples

COLOURS = Knowledge().with_values([("Color", ["Navy", "Red"])])


def located(text, knowledge=COLOURS, **labels):
    return align_product(Product(text, None, labels), knowledge)


@pytest.fixture(scope="module")
def dataset():
    return build_dataset(sample_products(600))


@pytest.fixture(scope="module")
def assets(dataset, tiny_encoder):
    return product_assets(dataset, load_pretrained(tiny_encoder()), Recipe())


def test_a_value_that_is_not_in_the_text_is_absent_unless_another_known_one_is():
    assert located("plain mug", Color=("Red",)).cells == {"Color": ()}
    assert located("navy mug", Color=("Red",)).cells == {}
    assert located("navy mug", Color=()).cells == {"Color": ()}


def test_a_label_may_have_several_values_and_places(assets):
    [example] = make_examples(located("red and Navy mug, Red", Color=("Red", "Navy")), {}, assets)
    last = len(example.window.ids)
    [target] = example.targets
    # Where one place has the label's own letter case, that is the answer to learn.
    assert target.values[0] == [(last, last)]
    assert len(target.values) == 2
    assert len(target.inside) == 3


def test_each_window_learns_only_the_values_in_it(assets):
    examples = make_examples(located("mug " * 150 + "Red", Color=("Red",)), {}, assets)
    assert [bool(example.targets[0].values) for example in examples] == [False] * (len(examples) - 1) + [True]


def test_an_inflected_value_is_learned_and_comes_back_without_its_ending():
    item = located("Mens Printed shirt", Gender=("Men",), Pattern=("Print",))
    span = to_span(
        Candidate(0, item.document, 5, 12, (1.0, 0.0, 0.0, 0.0)), "Pattern", count_knowledge([item]), Decoding()
    )
    assert (span.text, span.start, span.end, span.value) == ("Print", 5, 10, "Print")
    assert item.cells["Gender"][0].places == ((0, 4),)


def test_a_blank_may_hide_a_value_anywhere_but_in_another_attributes(assets):
    [example] = make_examples(located("Loafer navy mug", Brand=("Loafer",)), {"Color": 0.75}, assets)
    brand, colour, other = (len(assets.tokenizer.ids(word)) for word in ("Loafer", "navy", "mug"))
    assert example.targets[1].unlabelled.tolist() == [0] * brand + [1] * colour + [0.25] * other


def test_attributes_whose_values_share_words_are_noted():
    items = [located("Nike Air red", Brand=("Nike",), Model=("Nike Air",), Color=("red",))] * 2
    assert overlapping_attributes(items) == {("Brand", "Model"), ("Model", "Brand")}


def test_an_attribute_whose_labels_stand_in_negations_is_noted():
    assert negatable_attributes([located("Nut-Free red bar", Without=("Nut",), Color=("red",))]) == {"Without"}


def test_counts_ignore_blanks():
    items = [located("red mug", Color=("Red",)), located("red wine", Color=()), located("red hat")]
    assert count_knowledge(items).tables.values["red"] == {"Color": ValueStats(1, 2, "Red")}


def test_training_never_sees_the_counts_of_a_products_own_label(assets):
    items = [located("red mug", Color=("Red",)), *[located("navy mug", Color=("Navy",))] * 3]
    knowledge = count_knowledge(items)

    def counts(item):
        example = replace(make_examples(item, {}, assets)[0], listed=True)
        matches = knowledge.find(item.document, 0, len(item.document.text))
        thinned = [as_if_unseen(matches, example, 0, Random(seed)) for seed in range(100)]
        return {
            stats.labelled for each in thinned for *_, by_attribute in each.values + each.words for stats in by_attribute.values()
        }

    assert counts(items[0]) == {0}
    assert counts(items[1]) == {0, 2}


@pytest.mark.parametrize(("count", "chance"), [(1, 0.2), (2, 0.04)])
def test_knowledge_dropout_spares_frequent_values(count, chance):
    drop = dropper(0.2, Random(0))
    assert sum(drop(count) for _ in range(10_000)) / 10_000 == pytest.approx(chance, rel=0.15)


def test_the_fill_rate_is_estimated_from_known_values(dataset):
    rates = Blanks(dataset.train, dataset.knowledge, dataset.schema).fill_rates
    assert rates["Brand"] == pytest.approx(0.8, abs=0.06)
    assert rates["Color"] == pytest.approx(0.8, abs=0.06)


def test_derived_examples_keep_their_labels_true(dataset):
    augmenter, random = Augmenter(dataset.train, dataset.knowledge, dataset.schema), Random(0)
    item = align_product(Product("Hollis Loafer, Navy", "Shoes", {"Brand": ("Hollis",), "Color": ("Navy",)}), COLOURS)
    swapped = [augmenter.swap_values(item, random) for _ in range(20)]
    assert len({each.document.text for each in swapped}) > 5
    for each in swapped:
        assert each.document.text == f"{each.cells['Brand'][0].spelling} Loafer, {each.cells['Color'][0].spelling}"
    erased = [augmenter.erase_value(item, random) for _ in range(20)]
    absent = {(each.document.text, name) for each in erased for name, cell in each.cells.items() if not cell}
    assert absent == {("Loafer, Navy", "Brand"), ("Hollis Loafer,", "Color")}


def test_a_distractor_is_never_a_label_and_hides_no_value(dataset, assets):
    augmenter, random = Augmenter(dataset.train, dataset.knowledge, dataset.schema), Random(0)
    varied = [each for item in dataset.train for each in augmenter.vary(item, Recipe(distractor_rate=1), random)]
    tempting = [each for each in varied if each.hard_negative]
    assert len(tempting) > 200
    for each in tempting:
        low, high = each.distractor
        places = [place for value in each.cells.get(each.hard_negative, ()) for place in value.places]
        assert all(end <= low or high <= start for start, end in places)
        example = make_examples(each, {"Finish": 0.5}, assets)[0]
        covered = (example.window.table[:, 0] >= low) & (example.window.table[:, 1] <= high)
        assert not next(target for target in example.targets if target.attribute == "Finish").unlabelled[covered].any()


def test_an_attribute_whose_labels_are_negations_is_never_taught_to_shun_them():
    diets = ["Sugar Free", "Non-GMO", "Organic"]
    labels = [{"Diet": (diets[n % 3],), "Flavor": ("Lemon",)} for n in range(60)]
    data = build_dataset([Product(f"Tea {n}, Lemon, {own['Diet'][0]}", None, own) for n, own in enumerate(labels)])
    augmenter, random = Augmenter(data.train, data.knowledge, data.schema), Random(0)
    varied = [each for item in data.train * 9 for each in augmenter.vary(item, Recipe(distractor_rate=1), random)]
    phrases = [(each, each.document.key(*each.distractor).split()) for each in varied if each.hard_negative == "Flavor"]
    like_labels = [each for each, words in phrases if words[0] == "non" or words[-1] == "free"]
    assert like_labels
    assert all("Diet" in each.exempt and "Diet" not in each.cells for each in like_labels)


def test_no_text_is_on_both_sides_of_the_split():
    products = sample_products(100)
    dataset = build_dataset(products + [Product(p.text.upper(), None, p.labels) for p in products])
    sides = [{item.document.text.lower() for item in side} for side in (dataset.train, dataset.dev)]
    assert sides[0].isdisjoint(sides[1])
    assert len(sides[1]) == 10


def test_rows_of_one_text_merge_whatever_the_case_of_their_names():
    rows = [Product("red navy", "Hats", {"Color": ("red",)}), Product("red navy", "HATS", {"color": ("navy",)})]
    assert [item.product for item in build_dataset(rows, dev=[]).train] == [
        Product("red navy", "Hats", {"Color": ("red", "navy")})
    ]


def test_too_few_labels_are_refused_with_the_number_needed():
    with pytest.raises(DataError, match="needs at least 30 in at least 10 products"):
        build_dataset(sample_products(5)).check_size()

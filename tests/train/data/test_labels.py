from dataclasses import replace
from random import Random

import pytest

from export.demo.sample import sample_products
from runtime import DataError
from runtime._candidates import make_span
from runtime._words import END, START
from runtime.catalogue.product import Product, align_product
from runtime.values.knowledge import Knowledge, ValueStats
from runtime.values.labels import ABSENT, UNKNOWN
from tests.products import labelled
from train.data.augmentation import Augmenter
from train.data.blanks import Blanks
from train.data.counting import count_knowledge, negatable_attributes, overlapping_attributes, range_end_attributes
from train.data.dataset import build_dataset
from train.data.examples import make_examples
from train.data.knowledge_dropout import as_if_unseen, dropper
from train.models.assets import product_assets
from train.models.encoder import load_pretrained
from train.recipe import Recipe

COLOURS = Knowledge().with_values([("Color", ["Navy", "Red"])])


def aligned(text, knowledge=COLOURS, **labels):
    return align_product(labelled(text, None, labels), knowledge)


def examples_of(item, blanks, assets):
    return make_examples(item, assets.windows(item.document), blanks, assets, Recipe())


def augmenter_for(dataset, **choices):
    return Augmenter(dataset.train, dataset.knowledge, dataset.schema, Recipe(**choices))


@pytest.fixture(scope="module")
def dataset():
    return build_dataset(sample_products(600))


@pytest.fixture(scope="module")
def assets(dataset, tiny_encoder):
    return product_assets(dataset, load_pretrained(tiny_encoder()), Recipe())


def test_a_value_that_is_not_in_the_text_is_absent_unless_another_known_one_is():
    assert aligned("plain mug", Color=("Red",)).labels == {"Color": ABSENT}
    assert aligned("navy mug", Color=("Red",)).label("Color") == UNKNOWN
    assert aligned("navy mug", Color=()).labels == {"Color": ABSENT}


def test_a_label_may_have_several_values_and_places(assets):
    [example] = examples_of(aligned("red and Navy mug, Red", Color=("Red", "Navy")), {}, assets)
    last = len(example.window.ids)
    [target] = example.targets
    # Where one place has the label's own letter case, that is the answer to learn.
    assert target.values[0] == [(last, last)]
    assert len(target.values) == 2
    assert len(target.inside) == 3


def test_each_window_learns_only_the_values_in_it(assets):
    examples = examples_of(aligned("mug " * 150 + "Red", Color=("Red",)), {}, assets)
    assert [bool(example.targets[0].values) for example in examples] == [False] * (len(examples) - 1) + [True]


def test_an_inflected_value_is_learned_and_comes_back_without_its_ending():
    item = aligned("Mens Printed shirt", Gender=("Men",), Pattern=("Print",))
    span = make_span(item.document, 5, 12, "Pattern", count_knowledge([item]), 1)
    assert (span.text, span.start, span.end, span.value) == ("Print", 5, 10, "Print")
    assert item.labels["Gender"].mentions[0].places == ((0, 4),)


def test_a_blank_may_hide_a_value_anywhere_but_in_another_attributes(assets):
    [example] = examples_of(aligned("Loafer navy mug", Brand=("Loafer",)), {"Color": 0.75}, assets)
    brand, colour, other = (len(assets.tokenizer.ids(word)) for word in ("Loafer", "navy", "mug"))
    assert example.targets[1].unlabelled.tolist() == [0] * brand + [1] * colour + [0.25] * other


def test_attributes_whose_values_share_words_are_noted():
    items = [aligned("Nike Air red", Brand=("Nike",), Model=("Nike Air",), Color=("red",))] * 2
    assert overlapping_attributes(items) == {("Brand", "Model"), ("Model", "Brand")}


def test_an_attribute_whose_labels_stand_in_negations_is_noted():
    assert negatable_attributes([aligned("Nut-Free red bar", Without=("Nut",), Color=("red",))]) == {"Without"}


def test_counts_ignore_blanks():
    items = [aligned("red mug", Color=("Red",)), aligned("red wine", Color=()), aligned("red hat")]
    assert count_knowledge(items).tables.values["red"] == {"Color": ValueStats(1, 2, "Red")}


def test_training_never_sees_the_counts_of_a_products_own_label(assets):
    items = [aligned("red mug", Color=("Red",)), *[aligned("navy mug", Color=("Navy",))] * 3]
    knowledge = count_knowledge(items)

    def counts(item):
        example = replace(examples_of(item, {}, assets)[0], listed=True)
        matches = knowledge.find(item.document, 0, len(item.document.text))
        thinned = [as_if_unseen(matches, example, Recipe(knowledge_dropout=0), Random(seed)) for seed in range(100)]
        return {
            stats.labelled
            for each in thinned
            for *_, by_attribute in each.values + each.words
            for stats in by_attribute.values()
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
    augmenter, random = augmenter_for(dataset), Random(0)
    item = align_product(labelled("Hollis Loafer, Navy", "Shoes", {"Brand": ("Hollis",), "Color": ("Navy",)}), COLOURS)
    swapped = [augmenter.swap_values(item, random) for _ in range(20)]
    assert len({each.document.text for each in swapped}) > 5
    for each in swapped:
        assert each.document.text == f"{each.label('Brand').values[0]} Loafer, {each.label('Color').values[0]}"
    erased = [augmenter.erase_value(item, random) for _ in range(20)]
    absent = {(each.document.text, name) for each in erased for name, label in each.labels.items() if label == ABSENT}
    assert absent == {("Loafer, Navy", "Brand"), ("Hollis Loafer,", "Color")}


def test_a_distractor_is_never_a_label_and_hides_no_value(dataset, assets):
    augmenter, random = augmenter_for(dataset, distractor_rate=1), Random(0)
    varied = [each for item in dataset.train for each in augmenter.vary(item, random)]
    hard_negatives = [each for each in varied if each.hard_negative]
    assert len(hard_negatives) > 200
    for each in hard_negatives:
        low, high = each.distractor
        places = [place for value in each.label(each.hard_negative).mentions for place in value.places]
        assert all(end <= low or high <= start for start, end in places)
        example = examples_of(each, {"Finish": 0.5}, assets)[0]
        covered = (example.window.table[:, START] >= low) & (example.window.table[:, END] <= high)
        assert not next(target for target in example.targets if target.attribute == "Finish").unlabelled[covered].any()


def test_an_attribute_whose_labels_are_negations_is_never_taught_to_shun_them():
    diets = ["Sugar Free", "Non-GMO", "Organic"]
    labels = [{"Diet": (diets[n % 3],), "Flavor": ("Lemon",)} for n in range(60)]
    data = build_dataset([labelled(f"Tea {n}, Lemon, {own['Diet'][0]}", None, own) for n, own in enumerate(labels)])
    augmenter, random = augmenter_for(data, distractor_rate=1), Random(0)
    varied = [each for item in data.train * 9 for each in augmenter.vary(item, random)]
    phrases = [(each, each.document.key(*each.distractor).split()) for each in varied if each.hard_negative == "Flavor"]
    like_labels = [each for each, words in phrases if words[0] == "non" or words[-1] == "free"]
    assert like_labels
    assert all("Diet" in each.exempt and "Diet" not in each.labels for each in like_labels)


def test_no_text_is_on_both_sides_of_the_split():
    products = sample_products(100)
    dataset = build_dataset(products + [Product(p.text.upper(), None, p.labels) for p in products])
    sides = [{item.document.text.lower() for item in side} for side in (dataset.train, dataset.dev)]
    assert sides[0].isdisjoint(sides[1])
    assert len(sides[1]) == 9  # Each of the 100 has a chance of one in ten.


def test_rows_of_one_text_merge_whatever_the_case_of_their_names():
    rows = [labelled("red navy", "Hats", {"Color": ("red",)}), labelled("red navy", "HATS", {"color": ("navy",)})]
    assert [item.product for item in build_dataset(rows, dev=[]).train] == [
        labelled("red navy", "Hats", {"Color": ("red", "navy")})
    ]


def test_ten_filled_cells_can_train_and_nine_are_refused_with_the_number_needed():
    products = [labelled(f"Loafer {number}", None, {"Usage": ("Casual",)}) for number in range(10)]
    build_dataset(products).check_size()
    with pytest.raises(DataError, match="has 9 filled cells, and training needs 10"):
        build_dataset(products[:9]).check_size()


def test_only_an_attribute_whose_labels_are_ends_of_ranges_may_take_one():
    rows = [
        labelled(f"Fan {n}00-1500 rpm, 5-{n + 5} V", None, {"Max speed": ("1500",), "Voltage": (voltage,)})
        for n, voltage in enumerate(["5-6 V", "5-7 V", "8 V"], 1)
    ]
    assert range_end_attributes(build_dataset(rows).own) == {"Max speed"}

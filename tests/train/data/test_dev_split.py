from dataclasses import replace
from random import Random

from runtime.catalogue.product import Product
from runtime.values.labels import Label
from train.data.dataset import build_dataset


def products(numbers, author="shop"):
    return [Product(f"Navy hat {n}", None, {"Color": Label.of("Navy", author=author)}, f"sku-{n}") for n in numbers]


def dev_ids(rows, **options):
    return {item.product.id for item in build_dataset(rows, **options).dev}


def test_new_rows_another_order_and_edited_titles_move_no_product():
    old = products(range(300))
    later = [replace(it, text=f"New! {it.text}") for it in old] + products(range(300, 500))
    Random(0).shuffle(later)
    assert 15 < len(dev_ids(old)) < 45
    assert dev_ids(later) & {it.id for it in old} == dev_ids(old)
    assert dev_ids(old, seed=1) != dev_ids(old)


def test_a_text_with_several_ids_is_on_one_side_in_any_order():
    rows = products(range(200))
    rows += [replace(it, text=it.text.upper(), id=f"other-{it.id}") for it in rows]
    rows += [replace(it, id=f"again-{it.id}") for it in rows[:200]]
    dataset = build_dataset(rows)
    assert not {it.document.key() for it in dataset.train} & {it.document.key() for it in dataset.dev}
    assert dev_ids(rows[::-1]) == dev_ids(rows)


def test_reviewed_and_already_trained_products_are_not_held_out():
    plain = dev_ids(products(range(300)))
    later = {it.id for it in products(range(150, 300))}
    assert dev_ids(products(range(150), "reviewer") + products(range(150, 300))) == plain & later != plain
    assert dev_ids(products(range(300)), trained_ids=later) == plain - later


def test_a_catalogue_that_is_all_reviewed_still_has_two_products_to_tune_on():
    assert len(dev_ids(products(range(100), "reviewer"))) == 2


def test_a_reviewers_label_replaces_the_shops_and_keeps_its_author():
    shop = Product("Navy and white hat", None, {"Color": Label.of("Red")})
    reviewed = replace(shop, labels={"Color": replace(Label.of("Navy; White", author="reviewer"), cell="Navy; White")})
    lists = [Product(f"Hat {n}", None, {"Color": replace(Label.of("x"), cell=f"Navy; Red{n % 3}")}) for n in range(30)]
    for pair in ([shop, reviewed], [reviewed, shop]):
        (item,) = (it for it in build_dataset(pair + lists).train if it.product.text == shop.text)
        assert item.product.labels["Color"] == Label.of("Navy", "White", author="reviewer")

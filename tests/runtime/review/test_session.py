from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

from export.demo.sample import sample_products
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import open_table
from runtime.catalogue.requests import Policy
from runtime.catalogue.review_file import ReviewFile
from runtime.catalogue.writing import Writer
from runtime.errors import InputError
from runtime.review import views
from runtime.review.loading import Source
from runtime.review.saving import open_review
from runtime.review.session import Seen
from runtime.review.similarity import SimilarityBuilder
from runtime.text.document import read_document
from tests.reviews import SHOP, colors, decisions, edit, read_rows, write_csv


class Review:
    """A session with no threads: `session.work` and `files.save` do what they would."""

    def __init__(self, engine, table, choice, attribute):
        policy = Policy([attribute], review=ReviewFile(Path("review.csv")))
        self.session, self.files = open_review(Source(engine, table, choice, policy, Path("out.csv")), print)
        self.attribute = attribute

    def item(self, sku):
        cells = self.session.cells
        product = next(at for at, it in enumerate(cells.products) if it.request.product.id == sku)
        return views.item(self.session, cells.find(product, self.attribute))

    def decide(self, action, item, correction=""):
        item = self.item(item) if isinstance(item, str) else item
        outcome = self.session.decide(action, [Seen(item["number"], item["stamp"], item["value"])], correction)
        self.session.work()
        return outcome


@pytest.fixture
def start(engine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def start(rows=SHOP, attribute="Color"):
            choice = ColumnChoice(attributes=engine.assets.schema.attributes)
            return Review(
                engine, stack.enter_context(open_table(write_csv("in.csv", rows), choice.hints)), choice, attribute
            )

        yield start


def test_words_that_were_selected_are_proposed_wherever_they_stand_and_undo_takes_that_back(start):
    review = start()
    step = review.decide("correct", "005", "Quetzal").step
    taught = review.item("006")
    assert (taught["value"], taught["state"], taught["passage"][1]) == ("Quetzal", "held_back", "Quetzal")
    review.session.undo(step)
    review.session.work()
    assert [(review.item(sku)["value"], review.item(sku)["state"]) for sku in ("005", "006")] == [
        ("Olive", "to_write")
    ] * 2


def test_a_respelling_reaches_the_same_words_and_no_others(start):
    review = start()
    review.decide("correct", "001", "Dark blue")
    review.decide("correct", "003", "Dark blue")
    assert [review.item(sku)["value"] for sku in ("002", "004")] == ["Dark blue", "Black"]
    review.files.write()
    assert [colors("out.csv")[sku] for sku in ("001", "002", "004")] == ["Dark blue", "", "Black"]
    assert start().item("001")["state"] == "corrected"


def test_accepting_what_the_model_was_sure_of_unsettles_no_other_proposal(start):
    kinds = ["Loafer"] * 8 + ["Hiking Boot"]
    review = start(
        [["sku", "title", "category"], *([n, f"Hollis Navy Suede {it} {n}", "Shoes"] for n, it in enumerate(kinds))],
        "Occasion",
    )
    before = review.item("8")
    for sku in range(8):
        review.decide("accept", str(sku))
    assert review.item("0")["value"] != before["value"]
    assert (review.item("8")["value"], review.item("8")["state"]) == (before["value"], "to_write")


def test_the_value_that_was_on_the_screen_is_the_one_accepted(start):
    review = start()
    seen = review.item("006")
    review.decide("correct", "005", "Quetzal")
    review.decide("accept", seen)
    assert review.item("006")["value"] == "Olive"


def test_a_second_tab_neither_overwrites_nor_undoes_the_first(start):
    review = start()
    stale = review.item("004")
    step = review.decide("accept", "004").step
    assert review.decide("reject", stale).skipped == [stale["number"]]
    review.decide("correct", "004", "Jet")
    assert review.session.undo(step).skipped == [stale["number"]]
    review.files.save()
    assert decisions("review.csv") == {("004", "Black"): "Jet"}


def test_undo_goes_back_step_by_step_through_saves(start):
    review, steps, saved = start(), [], []
    for action, correction in [("reject", ""), ("correct", "Jet"), ("correct", "n/a"), ("reopen", "")]:
        review.files.save()
        saved.append(decisions("review.csv"))
        steps.append(review.decide(action, "004", correction).step)
    assert saved[2] == {("004", "Black"): "reject", ("004", ""): "Jet"}
    while steps:
        review.session.undo(steps.pop())
        review.files.save()
        assert decisions("review.csv") == saved.pop()
    assert review.item("004")["value"] == "Black"


def test_a_spreadsheet_that_saves_an_older_copy_adds_its_decisions_and_erases_none(start):
    review = start()
    review.files.save()
    older = Path("review.csv").read_bytes()
    review.decide("correct", "004", "Jet")
    review.files.save()
    Path("review.csv").write_bytes(older)
    edit("review.csv", {"001": {"correction": "Ink"}})
    review.files.write()
    assert decisions("review.csv") == {("004", "Black"): "Jet", ("001", "Navy"): "Ink"}
    assert (colors("out.csv")["004"], colors("out.csv")["001"], review.item("001")["value"]) == ("Jet", "Ink", "Ink")


def test_a_decision_that_cannot_be_put_on_disk_is_not_made(start):
    review = start()
    review.session.review.journal.mkdir()
    with pytest.raises(OSError, match="journal"):
        review.decide("accept", "001")
    assert review.item("001")["state"] == "to_write"


def test_only_writing_marks_a_value_as_written_and_a_changed_input_is_not_written(start):
    review = start()
    review.files.save()
    assert {line["status"] for line in read_rows("review.csv")} == {"to be written"}
    assert review.files.write().cells == 6
    assert {line["status"] for line in read_rows("review.csv")} == {"written"}
    write_csv("in.csv", [SHOP[0], *SHOP[:1:-1]])
    with pytest.raises(InputError, match="has changed"):
        review.files.write()


def test_another_tab_decides_while_the_file_is_written_and_that_goes_into_the_next_one(start, monkeypatch):
    review, place = start(), Writer.place
    step = review.decide("correct", "004", "Jet").step

    def other_tab():
        review.session.undo(step)
        review.decide("correct", "005", "Quetzal")

    def place_after_the_other_tab(*arguments):
        tabs.submit(other_tab).result(timeout=30)
        return place(*arguments)

    with ThreadPoolExecutor(1) as tabs, monkeypatch.context() as patch:
        patch.setattr(Writer, "place", place_after_the_other_tab)
        review.files.write()
    assert [colors("out.csv")[sku] for sku in ("004", "005", "006")] == ["Jet", "Olive", "Olive"]
    assert decisions("review.csv") == {("005", "Olive"): "Quetzal"}
    assert review.session.is_unsaved.is_set()
    review.files.write()
    assert [colors("out.csv")[sku] for sku in ("004", "005", "006")] == ["Black", "Quetzal", ""]


def test_a_correction_that_the_shops_importer_would_not_take_is_refused(start):
    header = ["ID", "Type", "Name", "Attribute 1 name", "Attribute 1 value(s)"]
    review = start([header, ["1", "simple", "Hollis Loafer, Navy", "", ""]])
    with pytest.raises(InputError, match="WooCommerce would not keep"):
        review.decide("correct", "1", "Navy|Red")


def test_the_first_page_does_not_spend_itself_on_copies_of_one_product(start):
    titles = ["Hollis Loafer, Navy"] * 4 + ["Pellam Suede Brogue (Teal)"] * 4 + ["Norrby Sandal in Maroon"] * 4
    review = start([["sku", "title", "category"], *([n, title, "Shoes"] for n, title in enumerate(titles))])
    first = views.first_in_order(review.session, views.matching(review.session.cells, views.Filter()), "instructive", 3)
    assert len({titles[review.session.cells[number].product] for number in first}) == 3


def test_a_cell_with_no_proposal_is_asked_only_in_a_column_that_is_usually_filled_and_not_copied(start):
    products = sample_products(60, seed=2)
    rows = [["sku", "title", "category"], *([n, it.text, it.category] for n, it in enumerate(products))]
    rows.append(["odd", "Zzz", "Shoes"])
    for attribute, is_asked in (("Occasion", True), ("Color", False)):
        review = start(rows, attribute)
        item = review.item("odd")
        assert (item["state"], item["number"] in views.matching(review.session.cells, views.Filter())) == (
            "empty",
            is_asked,
        )


def test_the_first_cells_are_those_that_similar_products_have_filled_until_decisions_say_otherwise(start):
    rows = [["sku", "title", "category", "Brand", "Occasion"]]
    for family, cell in (("Zork Plim", ""), ("Qwib Alto", "Formal")):
        rows += [[f"{family} {n}", f"{family} {n}", "Shoes", "Hollis", cell] for n in range(4)]
        rows += [[f"{family} new {n}", f"{family} X{n}", "Shoes", "", ""] for n in range(8)]
    review = start(rows, "Occasion")
    cells = review.session.cells
    cells.find_all("Occasion")
    zork, qwib = (review.item(f"{family} new 7")["number"] for family in ("Zork Plim", "Qwib Alto"))
    (first,) = views.first_in_order(review.session, np.arange(len(cells)), "instructive", 1)
    assert views.item(review.session, first)["id"].startswith("Qwib")
    assert cells.columns["is_asked"][[zork, qwib]].tolist() == [False, True]
    for n in range(7):
        review.decide("correct", f"Qwib Alto new {n}", "n/a")
        review.decide("correct", f"Zork Plim new {n}", "Sport")
    assert cells.columns["is_asked"][[zork, qwib]].tolist() == [True, False]


def test_each_products_nearest_neighbours_are_those_of_the_whole_matrix():
    builder = SimilarityBuilder()
    for product in sample_products(150, seed=3):
        builder.add(read_document(product.text))
    similarity = builder.build()
    matrix = similarity.among(range(150)) ** 2
    np.fill_diagonal(matrix, 0)
    sample, nearest, weights = similarity.neighbours
    assert np.sort(weights) == pytest.approx(np.sort(matrix)[:, -weights.shape[1] :], abs=1e-5)
    assert np.take_along_axis(matrix[:, sample], nearest, 1) == pytest.approx(weights, abs=1e-5)

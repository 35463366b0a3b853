import json

import pytest
from playwright.sync_api import expect

from tests.serving import ave_serve

KEY = "a-key-that-is-long-enough"
TITLE = "🙂 Hollis Loafer, Navy <img src=x onerror=\"document.title='run'\">"


@pytest.fixture(scope="module")
def server(model):
    with ave_serve(model) as running:
        yield running


@pytest.fixture
def page(open_page, server):
    return open_page(server, on_phone=True)


def find(page, text, attributes=None):
    page.get_by_label("Product text").fill(text)
    if attributes is not None:
        page.locator("#attribute-row").evaluate("details => details.open = true")
        page.get_by_label("Attributes", exact=True).fill(attributes)
    page.get_by_role("button", name="Find values").click()


def row(page, name):
    return page.get_by_role("listitem").filter(has=page.get_by_text(name, exact=True))


def test_it_shows_the_values_first_marks_their_evidence_and_keeps_text_as_text(page):
    page.get_by_label("Category").select_option("Shoes")
    find(page, TITLE)
    expect(row(page, "Color")).to_contain_text("Navy")
    expect(row(page, "Color")).to_contain_text("Copied from the text")
    assert "Navy" in page.locator("mark").all_inner_texts()
    expect(page.locator("#marked")).to_have_text(TITLE)
    expect(page.get_by_role("region", name="Result")).not_to_contain_text("Voltage")
    assert page.title() == "Try the model · ave-extractor"


def test_an_example_runs_and_attributes_with_no_value_are_folded_away(page):
    page.get_by_role("group", name="Examples").get_by_role("button").first.click()
    expect(page.get_by_role("status")).to_contain_text("Found")
    find(page, "Hollis Loafer, Navy", "Color, voltage")
    expect(page.get_by_role("listitem")).to_have_count(1)
    expect(page.get_by_text("Voltage", exact=True).last).to_be_hidden()
    page.get_by_text("No value for 1 attribute").click()
    expect(page.get_by_text("Voltage", exact=True).last).to_be_visible()


def test_each_source_and_the_inferred_category_are_shown(page):
    span = {"text": "8MB", "start": 6, "end": 9, "field": None, "value": "8MB", "confidence": 0.9}
    values = {
        name: {"value": value, "values": [value], "confidence": confidence, "source": source, "evidence": evidence}
        for name, value, confidence, source, evidence in [
            ("Gender", "Men", 0.799, "inferred", None),
            ("Capacity", "8 Megabytes", 0.95, "converted", span),
        ]
    }
    page.route("**/fill", lambda route: route.fulfill(json={"results": [values], "inferred_categories": ["Bags"]}))
    find(page, "Cache 8MB")
    expect(page.get_by_role("listitem")).to_have_text(
        [
            "Capacity8 Megabytes95% sureConverted from “8MB”.",
            "GenderMen79% sureInferred: the text does not say it. Too unsure to be written by default.",
        ]
    )
    expect(page.locator("mark")).to_have_text("8MB")
    expect(page.locator("#notes")).to_have_text("Inferred category: Bags")


def test_it_says_that_an_attribute_is_untrained_and_that_the_model_takes_no_questions(page):
    find(page, TITLE, "color, Heel height")
    expect(page.locator("#notes")).to_contain_text("not trained on Heel height,")
    find(page, TITLE, "Which colour is it?")
    expect(page.get_by_role("alert")).to_contain_text("does not take questions")
    expect(page.get_by_role("region", name="Result")).to_be_hidden()


@pytest.mark.parametrize(
    ("status", "body", "words"),
    [
        (None, "", "The server did not answer"),
        (503, json.dumps({"detail": "The queue is full."}), "The server is busy"),
        (502, "<h1>Bad Gateway</h1>", "The server failed, with status 502"),
        (200, "{}", "could not be read"),
    ],
)
def test_a_failed_request_is_told_in_plain_words_and_leaves_no_old_result(page, status, body, words):
    find(page, TITLE)
    expect(row(page, "Color")).to_be_visible()
    page.route("**/fill", lambda route: route.fulfill(status=status, body=body) if status else route.abort(), times=1)
    page.get_by_role("button", name="Find values").click()
    expect(page.get_by_role("alert")).to_contain_text(words)
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("region", name="Result")).to_be_hidden()
    page.get_by_role("button", name="Find values").click()
    expect(row(page, "Color")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_empty()


def test_it_shows_that_it_is_busy_and_a_late_result_never_replaces_a_newer_one(page):
    late = []
    page.route("**/fill", lambda route: late.append(route), times=1)
    with page.expect_request("**/fill") as first:
        find(page, "Hollis Loafer, Black")
    expect(page.get_by_role("status")).to_have_text("Working…")
    with page.expect_event("requestfailed", lambda request: request == first.value):
        find(page, "Hollis Loafer, Navy")
    expect(row(page, "Color")).to_contain_text("Navy")
    expect(page.get_by_role("alert")).to_be_empty()
    page.get_by_label("Product text").press("x")
    expect(page.get_by_role("region", name="Result")).to_be_hidden()


def test_a_description_that_does_not_load_can_be_tried_again(page):
    page.route("**/model", lambda route: route.abort(), times=1)
    page.reload()
    page.get_by_role("button", name="Try again").click()
    expect(page.get_by_label("Product text")).to_be_visible()


def test_a_wrong_key_is_called_wrong_and_the_right_one_works_at_once_by_keyboard(open_page, model):
    with ave_serve(model, key=KEY) as server:
        page = open_page(server, on_phone=True)
        expect(page.get_by_label("API key")).to_be_focused()
        expect(page.get_by_role("alert")).to_be_empty()
        for wrong in ("wrong", "ключ"):
            page.keyboard.insert_text(wrong)
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_contain_text("That key is wrong")
        page.keyboard.insert_text(KEY)
        page.keyboard.press("Enter")
        expect(page.get_by_label("Product text")).to_be_focused()
        page.keyboard.insert_text("Hollis Loafer, Navy")
        page.get_by_role("button", name="Find values").press("Enter")
        expect(row(page, "Color")).to_contain_text("Navy")


def test_a_model_of_questions_is_asked_questions(open_page, hub_model):
    with ave_serve(hub_model) as server:
        page = open_page(server, on_phone=True)
        page.get_by_label("Text", exact=True).fill("The tent sleeps four people and weighs 3 kg.")
        page.get_by_role("button", name="Answer").click()
        expect(page.get_by_role("alert")).to_have_text("Enter a question.")
        expect(page.get_by_label("Category")).to_be_hidden()
        page.keyboard.insert_text("How heavy is the tent")
        page.keyboard.press("Enter")
        expect(page.locator("mark")).to_have_text("3 kg")
        page.get_by_role("button", name="What is it made of?").click()
        expect(row(page, "Answer")).to_contain_text("recycled wool")

import re
import signal

from playwright.sync_api import expect

from tests.reviews import SHOP, ave_review, colors, decisions, read_rows, write_csv

KEY = "a-key-that-is-long-enough"


def row(page, sku):
    return page.locator(".item", has=page.locator(".id", has_text=sku))


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_review_by_keyboard_from_the_start_to_the_written_file(model, tmp_path, open_page):
    with ave_review(model, tmp_path) as server:
        page = open_page(server)
        status = page.locator("#status")
        expect(page.locator("#attributes tr", has_text="Color")).to_have_text("Color14%100%")
        expect(row(page, "003").locator("mark")).to_have_text("Navy")
        expect(row(page, "003")).to_contain_text(re.compile(r"Color: Navy Dry & warm.*\d+%, copied"))
        expect(row(page, "001").get_by_role("link")).to_have_attribute("href", "https://shop.example/1.jpg")

        press(page, "ArrowRight")
        expect(page.locator("#list-title")).to_have_text("Color: Navy (3)")
        press(page, "Shift+A")
        expect(status).to_contain_text("for 3 products. Saved.")
        press(page, "u")
        expect(page.locator(".item.to_write")).to_have_count(3)
        press(page, "Shift+A")
        expect(page.locator(".item.accepted")).to_have_count(3)

        press(page, "ArrowLeft")
        expect(page.locator("#list-title")).to_have_text("Not decided (3)")
        press(page, "/")
        page.keyboard.type("black\n")
        expect(page.locator(".item")).to_have_count(1)
        expect(row(page, "004")).to_be_focused()
        press(page, "r")
        expect(row(page, "004")).to_contain_text("rejected: Black")
        press(page, "c")
        page.keyboard.type("burg")
        expect(page.locator("#choices button")).to_have_text(["Burgundy"])
        press(page, "ArrowDown", "Enter")
        expect(row(page, "004")).to_contain_text("Color: Burgundy✓ corrected")

        press(page, "/", "Control+a")
        page.keyboard.type("olive\n")
        expect(page.locator(".item")).to_have_count(2)
        expect(page.locator(".item").first).to_be_focused()
        first, second = page.locator(".item .id").all_inner_texts()
        press(page, "c")
        expect(page.locator("#product-text")).to_have_value(re.compile("Quetzal"))
        press(page, "Tab", "Tab", "Control+End", "x", "ArrowLeft", "Control+Shift+ArrowLeft")
        expect(page.get_by_label("The right value")).to_have_value("Quetzal")
        press(page, "Enter")
        expect(row(page, second)).to_be_focused()
        press(page, "ArrowUp")
        expect(row(page, second)).to_contain_text("Color: Quetzal")
        press(page, "ArrowDown", "n")
        expect(status).to_have_text("Color stays blank. Saved.")

        page.get_by_role("button", name="Write the file").press("Enter")
        expect(page.locator("#written")).to_contain_text("with 5 new values. You accepted or corrected 5")
    assert colors(tmp_path / "out.csv") == {
        "001": "Navy",
        "002": "Navy",
        "003": "Navy",
        "004": "Burgundy",
        first: "Quetzal",
    }
    assert list(read_rows(tmp_path / "out.csv")[0]) == ["sku", "Color"]
    assert decisions(tmp_path / "review.csv")[second, "Quetzal"] == "n/a"


def test_two_tabs_failed_requests_and_a_server_that_has_gone(model, tmp_path, open_page):
    with ave_review(model, tmp_path) as server:
        page, other = open_page(server), open_page(server)
        expect(row(other, "004")).to_be_visible()
        other.route("**/list", lambda route: route.abort())
        row(page, "004").get_by_role("button", name="Accept").click()
        expect(row(page, "004")).to_contain_text("accepted")
        row(other, "004").get_by_role("button", name="Reject").click()
        expect(other.locator("#status")).to_contain_text("decided elsewhere")
        row(other, "001").get_by_role("button", name="Accept").click()
        expect(row(page, "001")).to_contain_text("accepted")

        page.route("**/decide", lambda route: route.abort(), times=1)
        row(page, "002").get_by_role("button", name="Reject").click()
        expect(page.locator("#problem")).to_contain_text("Not saved. There is no answer")
        expect(page.locator("#status")).to_be_empty()
        expect(row(page, "002")).to_contain_text("will be written")
        row(page, "002").get_by_role("button", name="Reject").click()
        expect(row(page, "002")).to_contain_text("rejected: Navy")
        expect(page.locator("#problem")).to_be_empty()

        (tmp_path / "out.csv").mkdir()
        page.get_by_role("button", name="Write the file").click()
        expect(page.locator("#problem")).to_contain_text("The file was not written. Cannot write")
        page.set_viewport_size({"width": 1280, "height": 300})
        row(page, "006").scroll_into_view_if_needed()
        assert server.stop(signal.SIGTERM) == 0
        expect(page.locator("#warning")).to_contain_text("If it has stopped, start it again")
        expect(page.locator("#warning")).to_be_in_viewport()
    assert decisions(tmp_path / "review.csv") == {
        ("004", "Black"): "accept",
        ("001", "Navy"): "accept",
        ("002", "Navy"): "reject",
    }


def test_on_a_phone_with_a_key_and_markup_in_the_texts(model, tmp_path, open_page):
    markup = "&lt;img src=x onerror=\"document.title='run'\"&gt;"
    write_csv(
        tmp_path / "products.csv", [SHOP[0], ["<b>1</b>", f"🙂 Hollis Loafer, Navy {markup} {'W' * 90}", *SHOP[1][2:]]]
    )
    with ave_review(model, tmp_path, key=KEY) as server:
        assert server.client.post("/list", json={}).status_code == 401
        page = open_page(server, on_phone=True)
        page.get_by_label("Key", exact=True).fill("not the këy")
        press(page, "Enter")
        expect(page.locator("#problem")).to_contain_text("That key is wrong.")
        page.get_by_label("Key", exact=True).fill(KEY)
        press(page, "Enter")
        expect(row(page, "<b>1</b>").locator("mark")).to_have_text("Navy")
        expect(row(page, "<b>1</b>").locator("mark")).to_be_in_viewport()
        page.get_by_role("button", name="Correct").click()
        expect(page.locator("#choices button").first).to_have_text("Navy")
        page.get_by_label("The right value").fill("<i>=Ink</i>")
        page.get_by_role("button", name="Save").click()
        expect(page.locator(".item")).to_contain_text("Color: <i>=Ink</i>")
        assert page.locator("img").count() == 0

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving import ave_serve

KEY = "a-key-that-is-long-enough"
TITLE = "🙂 Hollis Loafer, Navy <img src=x onerror=\"document.title='run'\">"


def test_the_page_highlights_spans_keeps_text_as_text_and_loads_nothing_from_outside(model):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with ave_serve(model, key=KEY) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        )
        page, urls = browser.new_page(), []
        page.on("request", lambda request: urls.append(request.url))
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_contain_text("API key")
        page.get_by_label("API key").fill(KEY)
        page.get_by_label("Title or text").fill(TITLE)
        page.get_by_label("Category").select_option("Shoes")
        page.get_by_label("Brand", exact=True).uncheck()
        page.get_by_role("button").click()
        expect(page.locator("mark", has_text="Color")).to_contain_text("NavyColor ")
        assert page.locator("mark", has_text="Color").evaluate("mark => mark.firstChild.data") == "Navy"
        expect(page.locator("#marked")).to_contain_text("<img src=x")
        expect(page.locator("#rows")).not_to_contain_text("Brand")
        assert page.title() == "ave-extractor"
        assert all(url.startswith(server.url) for url in urls)

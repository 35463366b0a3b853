import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """It ends with the module, since Playwright runs an event loop, beside which no other test could start one."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[rules])


@pytest.fixture
def open_page(browser):
    """No page may raise, ask another server for anything, or end up wider than its screen."""
    pages, faults = [], []

    def open_page(server, on_phone=False):
        pages.append(page := browser.new_page(viewport={"width": 340 if on_phone else 1280, "height": 700}))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.url)
        return page

    yield open_page
    for page in pages:
        if (width := page.evaluate("document.documentElement.scrollWidth")) > page.viewport_size["width"]:
            faults.append(f"{width} pixels wide")
        page.close()
    assert not faults

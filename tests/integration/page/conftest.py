"""Headless Chromium, and a server for it to look at."""

import shutil
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import require_tool
from tests.support.page import WIDE, Site, rows
from tests.support.state import write_shop

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium-headless-shell") or require_tool("chromium")  # the first is lighter
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a URL, and one with no `#` on the templates.

    The test fails on a script error, a dialog, a breach of the policy, or a request to elsewhere.
    """
    pages, faults = [], []

    def open_page(url, device=WIDE, timezone_id="UTC", **options):
        page = browser.new_page(locale="en-US", timezone_id=timezone_id, **device, **options)
        origin = url.partition("/#")[0]
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda said: said.text.startswith("Failed to load") or faults.append(said.text))
        page.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page.goto(url if "#" in url else f"{url}/#tab=templates")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path).served() as site:
        yield site


@pytest.fixture
def shop(site):
    write_shop(site.folder, time.time())
    return site


@pytest.fixture
def page(shop, visit):
    page = visit(shop.url)
    expect(rows(page)).to_have_count(9)
    return page

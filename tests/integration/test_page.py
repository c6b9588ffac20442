"""The page, in headless Chromium."""

import time

import pytest
from flask import Flask
from playwright.sync_api import expect, sync_playwright

from logsim.kafka.examples import GONE, Example
from logsim.mining._shape import template_id
from logsim.query.deployment import Replicas
from logsim.serve.http import serving
from logsim.serve.page import add_page
from logsim.serve.settings import HttpSettings
from tests.support import require_tool
from tests.support.state import LEDGER, MARKUP, NAMES, POOL, state_in, write_shop

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = require_tool("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


def examples(text, pointers):
    return [Example("shop", 0, 7, message=MARKUP, text=f"INFO {MARKUP}"), Example("shop", 0, 1, problem=GONE)]


@pytest.fixture
def url(tmp_path):
    write_shop(tmp_path, time.time())
    app, settings = Flask("logsim", static_folder=None), HttpSettings(listen="127.0.0.1:0", examples=True)
    add_page(app, settings, Replicas(tmp_path), examples)
    with serving(app, settings) as url:
        yield url


@pytest.fixture
def page(browser, url):
    """Fails the test on a script error, a dialog, a breach of the policy, or a request to anywhere else."""
    page, faults = browser.new_page(viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("console", lambda said: said.text.startswith("Failed to load") or faults.append(said.text))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    page.goto(url)
    expect(page.locator("tbody tr")).to_have_count(9)
    yield page
    page.close()
    assert faults == []


def texts(page):
    return page.locator("tbody a")


def test_what_is_new_and_surging_comes_first(page):
    rows = page.locator("tbody tr")
    expect(rows.nth(0).locator("td")).to_contain_text(["new", "error", "shop", LEDGER])
    expect(rows.nth(1).locator("td")).to_contain_text(["surging", "warn", "shop", POOL])
    expect(rows.nth(1).locator(".slot")).to_have_text(["<NUM>"])
    expect(rows.nth(1).locator("svg")).to_be_visible()
    page.get_by_role("button", name="Surging 1").click()
    expect(texts(page)).to_have_text([POOL])


def test_markup_stays_text(page):
    texts(page).filter(has_text="Cannot render").click()
    expect(page.locator("#detail-text")).to_have_text(MARKUP)
    expect(page.locator("#examples pre")).to_have_text([MARKUP, f"INFO {MARKUP}"])
    expect(page.locator("#examples")).to_contain_text(GONE)
    expect(page.locator("tbody :is(img, script), aside :is(img, script)")).to_have_count(0)


def test_search_filters_and_order_are_kept_in_the_address(page):
    page.get_by_label("Search").fill("运单")
    expect(texts(page)).to_have_text(["订单 <NUM> 已生成运单"])
    page.get_by_label("Service").select_option("till")
    expect(page.get_by_text("No template matches.")).to_be_visible()
    page.get_by_label("Search").fill("order")
    expect(texts(page)).to_have_count(2)
    for order in ("ascending", "descending"):
        page.get_by_role("button", name="Template").click()
        expect(page.locator("th.text")).to_have_attribute("aria-sort", order)
    page.reload()
    expect(texts(page)).to_have_text(["Order <NUM> placed today", "Order <NUM> placed"])
    expect(page.get_by_label("Service")).to_have_value("till")


def test_the_keyboard_is_enough(page):
    for key in ("j", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#detail-text")).to_have_text(POOL)
    expect(page.locator("#detail")).to_be_focused()
    page.keyboard.press("k")
    expect(page.locator("#detail-text")).to_have_text(LEDGER)
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()
    expect(texts(page).first).to_be_focused()
    page.keyboard.type("/weekly")
    expect(texts(page)).to_have_text(["Sent the weekly mail to <*>"])


def test_links_to_superseded_near_and_unknown_templates(page, url, tmp_path):
    page.goto(f"{url}/#id={template_id('Sent the weekly mail to amy')}")
    expect(page.locator("#detail-text")).to_have_text("Sent the weekly mail to <*>")
    expect(page.locator("#superseded")).to_contain_text("Sent the weekly mail to amy")
    started, paused = (f"Nightly backup job for the billing database cluster {verb}" for verb in ("started", "paused"))
    with state_in(tmp_path) as state:
        state.count([started, paused], time.time())
    page.goto(f"{url}/#id={template_id(started)}")
    page.locator("#neighbours a", has_text="paused").click()
    expect(page.locator("#detail-text")).to_have_text(paused)
    page.goto(f"{url}/#id=0000000000")
    expect(page.locator("#detail-text")).to_contain_text("no template has the id")


def test_it_refreshes_pages_and_says_when_it_is_stale(page, tmp_path):
    with state_in(tmp_path) as state:
        state.count([" ".join([name + ending] * 3) for name in NAMES for ending in "stuv"], time.time())
    expect(page.locator("#range")).to_have_text("1–50 of 73")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("tbody tr")).to_have_count(23)
    page.route("**/api/**", lambda route: route.abort())
    expect(page.get_by_role("status")).to_contain_text("logsim does not answer")
    page.unroute("**/api/**")
    expect(page.locator("#notice")).to_be_hidden()

"""Where an alert's link leads."""

import time
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.state import state_in

FAILURE = "Cannot render <img src=x onerror=alert(document.title)> for the buyer"


def test_an_incidents_address_shows_its_title_suspect_and_changes_as_text(site, visit):
    now = time.time() // 60 * 60
    with state_in(site.folder) as state:
        for age in range(30, -1, -1):
            state.count(["INFO Order 7 placed"] * 20 + [f"ERROR {FAILURE}"] * 50 * (age <= 5), now - age * 60, "till")
    page = visit(f"{site.url}/#tab=incident&incident={datetime.fromtimestamp(now - 300, UTC):%Y%m%d-%H%M}")
    expect(page.locator("#incident h2")).to_contain_text("till: Cannot render <img")
    expect(page.locator("#incident ol")).to_contain_text("it logged a new error")
    expect(page.locator("#incident img")).to_have_count(0)
    page.keyboard.press("j")
    page.locator("#incident a.template").first.click()
    expect(page.locator("#detail-text")).to_contain_text("Cannot render")
    page.goto(f"{site.url}/#tab=incident&incident=20200101-0000")
    expect(page.locator("#incident")).to_contain_text("There is no incident 20200101-0000")

"""The table of templates: its marks, order, filters and pages."""

import json
import random
import re
import time
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from logsim.kernel.mining import template_id
from tests.support.page import (
    PHONE,
    distinct_lines,
    fact,
    is_cut,
    is_on_top,
    number_in,
    row,
    rows,
    seconds_from,
    texts,
)
from tests.support.state import LEDGER, NAMES, POOL, state_in


def test_what_is_new_and_surging_comes_first(page):
    expect(rows(page).nth(0).locator("td")).to_contain_text(["new", "error", "shop", LEDGER])
    expect(rows(page).nth(1).locator("td")).to_contain_text(["surging", "warn", "shop", POOL])
    expect(rows(page).nth(1).locator(".slot")).to_have_text(["<NUM>"])
    expect(rows(page).nth(1).locator("svg")).to_be_visible()
    page.get_by_role("button", name="Surging 1").click()
    expect(texts(page)).to_have_text([POOL])


def test_a_surge_shows_its_own_service_level_start_and_rate_in_its_first_minute(site, visit):
    now, calm = time.time(), ["INFO Order 7 placed"] * 30
    with state_in(site.folder) as state:
        state.count(["ERROR Retrying the call"] * 3000, now - 900, "billing")
        for age in range(900, 20, -20):
            state.count(calm + ["INFO Retrying the call"] * 15, now - age, "search")
        now = time.time()
        for age in range(20, -1, -1):
            state.count(["INFO Retrying the call"] * 27, now - age, "search")
    with site.streaming(lambda: ["INFO Retrying the call"] * 3, "search"):
        page = visit(site.url)
        cells = row(page, "Retrying").locator("td")
        expect(cells).to_contain_text(["surging", "info", "search +1"])
        assert seconds_from(cells.first.inner_text(), now - 20) < 3
        cells.first.click()
        expect(page.locator("#detail-marks")).to_have_text("surginginfosearch")
        story = page.locator("#story").inner_text()
        assert 1000 < number_in(story) < 2000
        assert seconds_from(story, now - 20) < 3
        expect(fact(page, "Services").locator("a")).to_have_text(["search", "billing"])


def test_sorting_by_service_follows_the_names_shown(site, visit):
    first, second, third, fourth = distinct_lines(4)
    long_name = "payments-reconciliation-worker"
    with state_in(site.folder) as state:
        for service, lines in {
            "Zoo": [first] * 9,
            "api": [first, second],
            "Mail": [third],
            long_name: [fourth],
        }.items():
            state.count(lines, time.time(), service)
    page = visit(site.url)
    page.get_by_role("button", name="Service").click()
    expect(page.locator("td.service")).to_have_text(["api", "Mail", long_name, "Zoo +1"])
    name = row(page, fourth).locator("td.service div")
    assert not is_cut(name)
    assert name.bounding_box()["height"] < 30
    page.get_by_role("button", name="Service").click()
    expect(page.locator("td.service")).to_have_text(["Zoo +1", long_name, "Mail", "api"])


def test_sorting_by_bytes_finds_what_costs_most(site, visit):
    site.count(["Cart saved"] * 100 + [f"Dumped the session {'and more ' * 109}"] * 20)
    page = visit(f"{site.url}/#since=all")
    expect(page.locator("td.bytes")).to_have_text(["1000 B", "19.5 KiB"])
    page.get_by_role("button", name="Bytes").click()
    expect(page.locator("td.bytes")).to_have_text(["19.5 KiB", "1000 B"])


def test_everything_follows_the_filters(page, shop):
    page.get_by_role("combobox", name="Service").select_option("till")
    expect(texts(page)).to_have_count(2)
    expect(page.locator(".views button")).to_have_text(["All", "New 0", "Surging 0"])
    expect(page.locator("#totals")).to_contain_text("2 templates · 2 events")
    expect(page.locator("#legend span")).to_have_text(["error 1", "info 1"])
    shared = rows(page).filter(has_not_text="today")  # the shop logs it a thousand times, at info
    expect(shared.locator("td")).to_contain_text(["error", "till", "Order <NUM> placed", "peak 1 a minute", "1"])
    shared.click()
    expect(fact(page, "Count")).to_have_text("1")
    expect(page.locator("#peak")).to_have_text("peak 1 a minute")

    page.goto(f"{shop.url}/#level=ERROR&sort=count")
    expect(texts(page)).to_have_text([LEDGER, "Order <NUM> placed"])
    expect(page.get_by_role("combobox", name="Level")).to_have_value("error")
    expect(page.get_by_role("status")).to_be_empty()
    page.get_by_role("combobox", name="Level").select_option(label="warn and above")
    expect(texts(page)).to_have_text([POOL, LEDGER, "Order <NUM> placed"])

    page.goto(f"{shop.url}/#level=loud")
    expect(page.get_by_role("status")).to_contain_text("The address asks for something that cannot be shown")
    page.get_by_role("link", name="Start afresh").click()
    expect(page.locator("#incidents")).to_be_visible()
    expect(page.get_by_role("status")).to_be_empty()


def test_rows_of_the_former_filter_are_dimmed_until_the_answer_comes(page):
    held = []
    page.route("**/api/templates?*till*", lambda route: held.append(route))
    page.get_by_role("combobox", name="Service").select_option("till")
    expect(page.locator("#templates table")).to_have_css("opacity", "0.45")
    held.pop().continue_()
    expect(texts(page)).to_have_count(2)
    expect(page.locator("#templates table")).to_have_css("opacity", "1")


def test_labels_filter_and_stay_in_the_address(site, visit):
    events = [("eu", "1.4", "Cart saved")] * 3 + [("eu", "1.5", "Cart saved"), ("us", "1.5", "Cannot price it")]
    lines = [json.dumps({"region": region, "version": version, "msg": text}) for region, version, text in events]
    site.count(lines, input__labels=["region", "version"])
    page = visit(site.url)
    page.get_by_role("combobox", name="version").select_option("version=1.5")
    expect(page.locator("td.count")).to_have_text(["1", "1"])
    page.get_by_role("combobox", name="region").select_option("region=us")
    page.reload()
    expect(texts(page)).to_have_text(["Cannot price it"])
    expect(page.get_by_role("combobox", name="version")).to_have_value("version=1.5")
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("td.count")).to_have_text(["4", "1"])


def test_each_row_comes_once_while_counts_change_and_templates_widen(site, visit):
    lines, chance, names = distinct_lines(300), random.Random(1), iter(NAMES)
    site.count([*lines, "Sent the mail to zoe"])

    def more_lines():
        return chance.sample(lines, 30) * chance.randint(1, 9) + [f"Sent the mail to {next(names, 'zoe')}"]

    with site.streaming(more_lines) as wait_for_more:
        page = visit(f"{site.url}/#sort=count")
        for shown in (50, 100, 200):
            expect(page.locator("#shown")).to_contain_text(f"The first {shown} of")
            assert len(set(texts(page).all_text_contents())) == shown
            wait_for_more()
            page.get_by_role("button", name="Show more").click()
        expect(row(page, "Sent the mail to <*>")).to_be_visible()
        assert sorted(texts(page).all_text_contents()) == sorted([*lines, "Sent the mail to <*>"])
        expect(page.locator("#totals")).to_contain_text("301 templates")
        expect(page.get_by_role("button", name="Show more")).to_be_hidden()
        expect(rows(visit(page.url))).to_have_count(301)


def test_a_long_list_refreshes_by_itself_and_loses_the_rows_that_age_out(site, visit, monkeypatch):
    *lines, late = distinct_lines(121)
    site.count(lines[:60], ago=600)
    site.count(lines[60:])
    page = visit(f"{site.url}/#since=15m&sort=template&rows=100")
    expect(page.locator("#shown")).to_have_text("The first 100 of 120")
    site.count([late])
    monkeypatch.setattr("logsim.web.api.time", SimpleNamespace(time=lambda: time.time() + 420))
    expect(texts(page)).to_have_text(sorted([*lines[60:], late]))
    expect(page.locator("#totals")).to_contain_text("61 templates · 61 events")
    expect(page.locator("td.count")).to_have_text(["1"] * 61)


def test_sorting_by_template_reads_the_whole_text(site, visit):
    start = "The nightly export of the ledger to the archive in the second region could not be finished because "
    ends = ["disks ran full", "Keys have expired", "nobody answered", "Workers were stopped"]
    for events, end in zip((2, 4, 1, 3), ends, strict=True):
        site.count([start + end] * events)
    page = visit(site.url)
    for order in (ends, ends[::-1]):
        page.get_by_role("button", name="Template").click()
        expect(texts(page)).to_have_text([start + end for end in order])


def test_a_row_names_the_service_that_was_searched_for(site, visit):
    site.count(["INFO Retrying the call"] * 50, "cart")
    site.count(["ERROR Retrying the call"], "Billing")
    page = visit(site.url)
    for search, shown in {"cart": ["info", "cart +1"], "billing error": ["error", "Billing +1"]}.items():
        page.get_by_label("Search").fill(search)
        expect(page.locator("td.level, td.service")).to_have_text(shown)


@pytest.mark.parametrize("width", [390, 820, 1024, 1280])
@pytest.mark.parametrize("opened", ["", template_id(POOL)], ids=["alone", "with a detail"])
def test_first_and_last_seen_are_within_reach_at_any_width(shop, visit, width, opened):
    page = visit(f"{shop.url}/#tab=templates&id={opened}", {"viewport": {"width": width, "height": 800}})
    if opened:
        expect(page.locator("#detail-text")).to_have_text(POOL)
    if opened and width < 960:
        page.get_by_role("button", name="Close").click()
    for name, first in (("Last seen", "Order <NUM> placed"), ("First seen", LEDGER)):
        button = page.get_by_role("button", name=name)
        assert is_on_top(button)
        button.click()
        expect(texts(page).first).to_have_text(first)
    assert is_on_top(rows(page).first.locator(".first")) and is_on_top(rows(page).first.locator(".last"))
    assert page.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("level=warning", "“level” must be one of debug, error, fatal, info, unknown, warn"),
        ("sort=size", "“sort” must be one of bytes, count"),
        ("tab=changes&order=size", "must be one of importance, onset"),
        ("since=2999-01-01", "the range starts in the future"),
        ("id=06876f/examples", "is not a template id"),
        ("id=..", "is not a template id"),
    ],
)
def test_a_wrong_address_gets_a_plain_message(shop, visit, address, message):
    page = visit(f"{shop.url}/#{address}")
    expect(page.get_by_text(message)).to_be_visible()


def test_the_whole_history_is_offered_only_if_it_has_more(site, visit):
    site.count(["Started the shop"], ago=7200)
    site.count(["Cart saved"])
    page = visit(f"{site.url}/#search=started")
    offer = page.get_by_role("link", name="Look in the whole history")
    expect(offer).to_be_visible()
    page.get_by_label("Search").fill("stopped")
    expect(page.locator("#no-templates p")).to_have_text("No template matches.")
    expect(offer).to_be_hidden()
    page.get_by_role("link", name="Changes").click()
    expect(page.locator("#no-changes")).to_contain_text("Clear the filters")
    expect(offer).to_be_hidden()


def test_an_incident_can_be_read_on_a_phone(shop, visit):
    text = "Could not place the order because the column discount_code does not exist in the table of pending orders"
    shop.count([f"ERROR {text}"] * 9, "payments-reconciliation-worker")
    page = visit(shop.url, PHONE)
    for tab in ("Templates", "Changes"):
        page.get_by_role("link", name=tab, exact=True).click()
        incident = row(page, text)
        expect(incident).to_contain_text(re.compile("new.*error.*payments-reconciliation-worker"))
        incident.scroll_into_view_if_needed()
        for part in (".mark.new", ".level-name", ".service div", ".log"):
            assert is_on_top(incident.locator(part)), part
        assert not is_cut(incident.locator(".log"))
        assert not any(map(is_cut, page.locator("th:visible").all()))
        assert page.evaluate("document.documentElement.scrollWidth") == 390

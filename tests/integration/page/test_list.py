"""The table of templates: its marks, order, filters and pages."""

import json
import random
import re
import time

from playwright.sync_api import expect

from tests.support.page import (
    PHONE,
    distinct_lines,
    fact,
    is_cut,
    is_on_top,
    number_in,
    refresh,
    row,
    rows,
    seconds_from,
    texts,
)
from tests.support.state import LEDGER, POOL, state_in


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
    expect(page.locator("td.bytes")).to_have_text(["1 kB", "20 kB"])
    page.get_by_role("button", name="Bytes").click()
    expect(page.locator("td.bytes")).to_have_text(["20 kB", "1 kB"])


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
    expect(rows(page)).to_have_count(9)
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


def test_each_row_comes_once_while_the_counts_change(site, visit):
    lines, chance = distinct_lines(300), random.Random(1)
    site.count(lines)
    with site.streaming(lambda: chance.sample(lines, 30) * chance.randint(1, 9)) as wait_for_more:
        page = visit(f"{site.url}/#sort=count")
        for is_paused in (False, True):
            seen = []
            for first in range(1, 300, 50):
                expect(page.locator("#shown")).to_have_text(f"{first}–{first + 49} of 300")
                wait_for_more()
                # In one step, or a poll could reorder the first page between the look and the click.
                seen += texts(page).evaluate_all(
                    "links => [links.map(link => link.textContent), document.getElementById('next').click()][0]"
                )
            assert sorted(seen) == sorted(lines)
            if not is_paused:
                page.get_by_role("button", name="Pause").click()
                page.goto(f"{site.url}/#sort=count")

        for _ in range(5):
            page.go_back()
        expect(texts(page)).to_have_text(seen[:50])
        texts(page).nth(3).click()
        expect(page.locator("#detail-text")).to_have_text(seen[3])
        assert texts(page).all_text_contents() == seen[:50]
        page.get_by_role("button", name="Resume").click()
        expect(texts(page)).not_to_have_text(seen[:50])


def test_it_refreshes_by_itself_and_a_late_template_goes_last(page, shop):
    *lines, late = distinct_lines(61)
    shop.count(lines)
    expect(page.locator("#shown")).to_have_text("1–50 of 69")
    page.get_by_role("button", name="Next").click()
    expect(rows(page)).to_have_count(19)
    shop.count([f"ERROR {late}"] * 1000)
    refresh(page)
    expect(texts(page).nth(19)).to_have_text(late)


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

"""The opening view, and one incident."""

import json
import re
import time
from datetime import UTC, datetime
from urllib.parse import parse_qs
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from logsim.kernel.mining import template_id
from logsim.query.notices import Notice
from tests.support.page import PHONE, rows
from tests.support.state import MARKUP, state_in

SERVICES = ("gateway", "checkout", "ledger")
ROUTINE = "Put the job back in the queue"
REFUSED = "Call to http://{}:8080/pay failed: connection refused"


def write(site, events_at, first=30, last=0):
    """`events_at(age)` gives a minute's services, levels and messages. They are spread over it, but for the latest."""
    now = time.time()
    with state_in(site.folder) as state:
        for age in range(first, last - 1, -1):
            start, events = (now // 60 - age) * 60, events_at(age)
            step = min(60, now - start) / len(events)
            records = [
                json.dumps({"time": start + place * step, "service": service, "level": level, "message": message})
                for place, (service, level, message) in enumerate(events)
            ]
            state.count(records, min(start + 60, now))
    return now // 60 * 60


def calm(age):
    return [(service, "info", f"Served {service} job 7") for service in SERVICES] * 30


def troubled(age):
    """A slowdown that is over, and a failure in the ledger that its callers pass on."""
    slow = [("search", "info", f"Answered in {(20 + n % 7) * (20 if 14 < age <= 19 else 1)} ms") for n in range(60)]
    failures = [
        ("ledger", "error", MARKUP),
        ("checkout", "error", REFUSED.format("ledger")),
        ("gateway", "error", REFUSED.format("checkout")),
        ("gateway", "info", ROUTINE),
    ]
    usual = calm(age)
    return [each for n in range(60) for each in (*failures * (age <= 5), slow[n], usual[n])]


@pytest.mark.parametrize(
    ("first", "last", "heading", "is_calm"),
    [(30, 0, "Nothing unusual", True), (2, 0, "Too early to tell", False), (40, 12, "No events since", False)],
)
def test_calm_is_claimed_only_with_a_past_and_a_present(site, visit, first, last, heading, is_calm):
    write(site, calm, first, last)
    page = visit(f"{site.url}/#")
    expect(page.locator(".verdict h2")).to_contain_text(heading)
    expect(page.locator(".verdict.good")).to_have_count(int(is_calm))


def test_calm_ends_when_a_replica_goes_missing(site, visit, monkeypatch):
    write(site, calm)
    page = visit(f"{site.url}/#")
    expect(page.locator(".verdict h2")).to_contain_text("Nothing unusual")
    monkeypatch.setattr("logsim.query.reader.notices_about", lambda *_: [Notice("missing", "A replica is away")])
    expect(page.locator(".verdict h2")).to_contain_text("No incident in what logsim can see")


def test_a_gap_in_all_logs_is_not_calm(site, visit):
    write(site, calm, 30, 3)
    page = visit(f"{site.url}/#")
    expect(page.get_by_role("status")).to_contain_text("No logs at all")
    expect(page.locator(".verdict h2")).to_contain_text("No incident in what logsim can see")


def test_addresses_without_a_tab_show_the_templates(shop, visit):
    page = visit(f"{shop.url}/#")
    expect(page.locator(".verdict")).to_be_visible()
    page.goto(f"{shop.url}/#id={template_id('Ledger is locked')}")
    expect(page.locator("#detail-text")).to_have_text("Ledger is locked")
    page.get_by_role("button", name="Close").click()
    expect(rows(page)).to_have_count(9)
    page.reload()
    expect(rows(page)).to_have_count(9)


def test_an_incident_has_its_suspect_picture_and_timeline_as_text(site, visit):
    start = write(site, troubled) - 300
    page = visit(f"{site.url}/#", timezone_id="Asia/Kathmandu")
    expect(page.locator(".going-on")).to_contain_text("Look at ledger")
    expect(page.locator(".ended li")).to_contain_text(["search is slower"])
    page.locator(".going-on").click()
    expect(page).to_have_url(re.compile(f"#tab=incident&incident={datetime.fromtimestamp(start, UTC):%Y%m%d-%H%M}-"))
    expect(page.locator("#incident h2")).to_contain_text("ledger: Cannot render <img")
    there = f"{datetime.fromtimestamp(start, ZoneInfo('Asia/Kathmandu')):%H:%M:%S}"
    expect(page.locator(".reasons").first).to_contain_text(f"times from {there}")
    expect(page.locator(".onset b").first).to_have_text(there)
    expect(page.locator(".map .box bdi")).to_have_text(list(SERVICES))
    expect(page.locator(".map .blamed")).to_contain_text("ledger")
    expect(page.locator(".map g title")).to_contain_text(["errors in checkout", "errors in gateway"])
    expect(page.locator("main :is(img, script):not(h1 *)")).to_have_count(0)

    wanted = parse_qs(page.get_by_role("link", name="Lines at its start").get_attribute("href"))
    expect(page.locator(".timeline")).to_contain_text(ROUTINE)
    assert wanted["at"] == [f"{start - 1:.0f}"]
    assert [template_id(text) in wanted["of"][0] for text in (MARKUP, ROUTINE)] == [True, False]

    page.locator(".timeline a.template").first.click()
    expect(page.locator("#detail-text")).to_have_text(MARKUP)
    page.keyboard.press("Escape")
    expect(page.locator(".timeline a.template").first).to_be_focused()
    page.goto(f"{site.url}/#tab=incident&incident=20200101-0000")
    expect(page.locator("#incident")).to_contain_text("There is no incident 20200101-0000")


def test_a_slowdown_that_is_over_is_charted_in_its_incident_and_its_template(site, visit):
    write(site, troubled)
    page = visit(f"{site.url}/#", PHONE)
    page.locator(".ended li").click()
    chart = page.locator(".timeline .small-chart")
    expect(chart).to_contain_text("median durationpeak 460 ms")
    chart.scroll_into_view_if_needed()
    chart.tap(position={"x": 30, "y": 40})
    assert chart.get_attribute("data-pointed").endswith(": 23 ms")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]

    page.goto(f"{site.url}/#id={template_id('Answered in <TIME>')}")
    expect(page.locator("#its-changes li")).to_contain_text(["20 times slower"])
    expect(page.locator("#its-changes li")).to_contain_text(["until"])
    expect(page.locator("#values .small-chart")).to_contain_text("p50p90peak 520 ms")


def test_a_slowdowns_lines_start_with_a_slow_one(site, visit):
    start = write(site, troubled) - 19 * 60
    page = visit(f"{site.url}/#")
    page.locator(".ended li").click()
    (at,) = parse_qs(page.get_by_role("link", name="Lines at its start").get_attribute("href"))["at"]
    assert start <= float(at) < start + 1


def test_the_changes_tab_shows_requests_that_go_astray(site, visit):
    def orders(age):
        steps = [("till", "Order taken"), ("oven", "Tray loaded") if age > 5 else ("till", "Order shelved")]
        return [(name, "info", f"{text} request_id=r{age}x{n}k7") for n in range(100) for name, text in steps]

    start = write(site, orders) - 600
    page = visit(f"{site.url}/#tab=changes&since={start:.0f}")
    expect(rows(page).filter(has_text="diverged")).to_contain_text("requests went on to")

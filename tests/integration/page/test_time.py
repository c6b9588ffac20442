"""The time range, the charts and the view of changes."""

import re
import time
from datetime import UTC, datetime
from urllib.parse import parse_qs

import pytest
from playwright.sync_api import expect

from logsim.kernel.mining import template_id
from tests.support.page import PHONE, fact, row, rows, seconds_from, texts
from tests.support.state import state_in

MINUTE, HOUR, DAY = 60, 3600, 86400
PANIC, REFUSED, SLOW = "Panic in the journal", "Connection refused by the database", "Slow answer from upstream"
NOTE_CANVAS_TEXT = """
    window.drawn = new Set();
    const {fillText} = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
        drawn.add(text);
        fillText.call(this, text, ...rest);
    };
"""


@pytest.fixture
def now(site):
    """Three hours. A panic 40 minutes ago brought errors in two services, and 10 minutes ago a warning surged."""
    now = time.time() // MINUTE * MINUTE
    with state_in(site.folder) as state:
        state.count(["INFO Started the shop"], now - 3 * HOUR)
        for age in range(179, -1, -1):
            at = now - age * MINUTE
            state.count(["INFO Order 7 placed"] * 20 + [f"WARN {SLOW}"] * (80 if age <= 10 else 2), at)
            if age == 40:
                state.count([f"FATAL {PANIC}"], at, "db")
            for service, first in (("till", 38), ("api", 36)):
                if 30 <= age <= first:
                    state.count([f"ERROR {REFUSED}"] * 9, at, service)
    return now


def point_at(page, minutes_ago):
    """On the chart of the last hour."""
    box = page.locator("#activity .u-over").bounding_box()
    return box["x"] + box["width"] * (59.5 - minutes_ago) / 60, box["y"] + box["height"] / 2


def range_in_address(page):
    return [float(parse_qs(page.url.partition("#")[2])[name][0]) for name in ("since", "until")]


def test_the_range_goes_up_to_the_whole_history(site, now, visit):
    page = visit(f"{site.url}/#id={template_id('Started the shop')}")
    expect(texts(page)).to_have_count(4)
    expect(page.locator("#story")).to_contain_text("It has no events in this time range")
    page.get_by_role("link", name="Show all its events").click()
    expect(fact(page, "Count")).to_have_text("1")
    expect(row(page, "Order").locator(".count")).to_have_text("3,600")
    page.get_by_label("Time range").select_option("15m")
    expect(texts(page)).to_have_text([SLOW, "Order <NUM> placed"])

    page.get_by_label("Time range").select_option(label="From and to…")
    for name, age in (("From", 39), ("To", 37)):
        field = datetime.fromtimestamp(now - age * MINUTE, UTC).strftime("%Y-%m-%dT%H:%M")
        page.get_by_label(name, exact=True).fill(field)
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.locator("#legend span")).to_have_text(["error 9", "warn 4", "info 40"])
    page.get_by_role("button", name="Zoom out").click()
    expect(page.locator("#legend span")).to_have_text(["fatal 1", "error 36", "warn 12", "info 120"])


def test_changes_are_in_order_of_onset_and_a_drag_picks_the_window(site, now, visit):
    page = visit(site.url)
    page.get_by_role("link", name="Changes").click()
    expect(texts(page)).to_have_text([PANIC, REFUSED, REFUSED, SLOW])
    expect(rows(page).locator(".service")).to_have_text(["db", "till", "api", "shop"])
    expect(rows(page).locator(".kind")).to_have_text(["new", "new", "new", "up"])
    expect(rows(page).first).to_contain_text("look first")
    assert seconds_from(rows(page).first.inner_text(), now - 40 * MINUTE) < 1

    page.mouse.move(*point_at(page, 20))
    page.mouse.down()
    page.mouse.move(*point_at(page, 45), steps=3)
    page.mouse.up()
    expect(texts(page)).to_have_text([PANIC, REFUSED, REFUSED])
    assert range_in_address(page) == pytest.approx([now - 45 * MINUTE, now - 19 * MINUTE], abs=2 * MINUTE)
    page.get_by_role("combobox", name="Service").select_option("api")
    expect(texts(page)).to_have_text([REFUSED])
    texts(page).click()
    expect(fact(page, "Count")).to_have_text("63")
    for _ in range(3):
        page.go_back()
    expect(texts(page)).to_have_count(4)


def test_a_range_that_starts_after_the_first_onset_offers_to_widen(site, now, visit):
    page = visit(f"{site.url}/#tab=changes&since={now - 39 * MINUTE:.0f}&until={now - 5 * MINUTE:.0f}")
    expect(texts(page)).to_have_text([REFUSED, REFUSED, SLOW])
    expect(page.locator("#earlier")).to_contain_text("A change in db began at")
    expect(page.get_by_text("look first")).to_have_count(0)
    page.get_by_role("link", name="Widen the range").click()
    expect(row(page, PANIC)).to_contain_text("look first")
    expect(page.locator("#earlier")).to_be_hidden()


def test_a_paused_view_keeps_its_data_when_it_is_sorted_or_shared(site, now, visit):
    with site.streaming(lambda: ["INFO Order 7 placed", "INFO Cart saved"]) as wait_for_more:
        page = visit(site.url)
        expect(row(page, "Cart saved")).to_be_visible()
        with page.expect_response("**/api/templates?*until=*"):
            page.get_by_role("button", name="Pause").click()
        expect(page.locator("#templates")).to_have_attribute("aria-busy", "false")
        expect(row(page, PANIC)).to_contain_text("new")
        start, end = range_in_address(page)
        assert end - start == HOUR and end < time.time()
        assert seconds_from(page.locator("#paused-at").inner_text(), end) == 0
        paused = [page.locator("td.count").all_inner_texts(), page.locator("#totals").inner_text()]
        wait_for_more()
        with page.expect_response("**/api/templates?*sort=template*"):
            page.get_by_role("button", name="Template").click()
        expect(page.locator("#templates")).to_have_attribute("aria-busy", "false")
        assert sorted(page.locator("td.count").all_inner_texts()) == sorted(paused[0])
        wait_for_more()
        shared = visit(page.url)
        expect(shared.locator("td.count")).to_have_text(page.locator("td.count").all_inner_texts())
        expect(shared.locator("#totals")).to_have_text(paused[1])
        expect(row(shared, "Order").locator(".last")).to_have_text("later")
        shared.get_by_role("button", name="Resume").click()
        expect(shared.get_by_label("Time range")).to_have_value("1h")
        expect(row(shared, "Cart saved")).to_be_visible()


def test_a_pause_in_the_first_minute_keeps_that_minute(site, visit):
    site.count(["Cart saved"])
    page = visit(site.url)
    expect(texts(page)).to_have_text(["Cart saved"])
    with page.expect_response("**/api/templates?*until=*") as paused:
        page.get_by_role("button", name="Pause").click()
    assert paused.value.json()["total"] == 1


def test_a_start_in_the_future_is_refused_in_the_dialog(page):
    page.get_by_label("Time range").select_option(label="From and to…")
    page.get_by_label("From", exact=True).fill("2999-01-01T00:00")
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("From is in the future")
    page.get_by_role("button", name="Cancel").click()
    expect(rows(page)).to_have_count(9)


def test_a_delay_is_the_difference_of_the_times_shown(site, now, visit):
    with state_in(site.folder) as state:
        for second, text in ((0.9, "Lost the lease"), (3.1, "Dropped all sessions"), (150.2, "Gave up waiting")):
            state.count([f"FATAL {text}"], now - 5 * MINUTE + second, "queue")
    page = visit(f"{site.url}/#tab=changes&service=queue")
    expect(page.locator("td.onset .muted")).to_have_text(["+3 s", "+2 min 30 s"])


def test_a_finger_drags_too(site, now, visit):
    page = visit(f"{site.url}/#tab=changes", PHONE)
    expect(texts(page)).to_have_count(4)
    touch = page.context.new_cdp_session(page)
    for kind, ages in (("touchStart", [45]), ("touchMove", [35]), ("touchMove", [20]), ("touchEnd", [])):
        points = [dict(zip("xy", point_at(page, age), strict=True)) for age in ages]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(texts(page)).to_have_text([PANIC, REFUSED, REFUSED])


def test_charts_have_time_ticks_and_values_on_hover(site, now, visit):
    page = visit(site.url)
    page.add_init_script(NOTE_CANVAS_TEXT)
    page.reload()
    expect(page.locator("#legend")).to_contain_text("error 144")
    page.mouse.move(*point_at(page, 33))
    expect(page.locator("#activity .tip p")).to_contain_text(["–", "info 20", "warn 2", "error 18"])
    ticks = [text for text in page.evaluate("[...drawn]") if re.fullmatch(r"\d\d:\d\d", text)]
    assert len(ticks) >= 5
    assert all(seconds_from(tick, now - HOUR / 2) < 35 * MINUTE for tick in ticks)
    row(page, "Order").click()
    page.locator("#detail .u-over").hover()
    expect(page.locator("#detail .tip")).to_contain_text("events 20")


@pytest.mark.parametrize("age", [2 * HOUR, 400 * DAY])
def test_it_opens_on_events_that_lie_in_the_past(site, visit, age):
    for minutes in (40, 20, 0):
        site.count([f"ERROR {REFUSED}"] * 2, ago=age + minutes * MINUTE)
    page = visit(site.url)
    expect(row(page, REFUSED).locator(".count")).to_have_text("6")
    expect(row(page, REFUSED).locator("svg")).to_have_text("peak 2 a minute")
    expect(page.locator("#activity-title")).to_contain_text("The last one was")
    page.get_by_label("Time range").select_option("1h")
    expect(page.get_by_text("There are no events in this time range.")).to_be_visible()


def test_a_phones_low_chart_has_a_scale(site, visit):
    with state_in(site.folder) as state:
        state.count(["INFO Order 7 placed"] * 450, time.time() - 5 * MINUTE)
    page = visit(site.url, PHONE)
    page.add_init_script(NOTE_CANVAS_TEXT)
    page.reload()
    page.wait_for_function("() => drawn.has('400')")

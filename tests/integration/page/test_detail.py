"""The panel for one template."""

import json
import re
import time

from playwright.sync_api import expect

from logsim.daemon.kafka.log_reader import GONE
from logsim.kernel.mining import template_id
from logsim.query.examples import Example
from tests.support.page import PHONE, distinct_lines, fact, is_on_top, refresh, row, run_as_printed, texts
from tests.support.state import LEDGER, MARKUP, POOL, state_in

LEFT_OF_EACH = """(node, words) => words.map(word => {
    const texts = document.createTreeWalker(node, NodeFilter.SHOW_TEXT), range = new Range();
    while (texts.nextNode() && !texts.currentNode.data.includes(word));
    const start = texts.currentNode.data.indexOf(word);
    range.setStart(texts.currentNode, start);
    range.setEnd(texts.currentNode, start + word.length);
    return range.getBoundingClientRect().left;
})"""


def test_markup_stays_text(page):
    row(page, "Cannot render").click()
    expect(page.locator("#detail-text")).to_have_text(MARKUP)
    expect(page.locator("#examples pre")).to_have_text([MARKUP, f"INFO {MARKUP}"])
    expect(page.locator("#examples")).to_contain_text(GONE)
    expect(page.locator("tbody :is(img, script), aside :is(img, script)")).to_have_count(0)


def test_one_line_is_a_peak_of_one(site, visit):
    site.count([LEDGER])
    page = visit(f"{site.url}/#id={template_id(LEDGER)}")
    expect(page.locator("#peak")).to_have_text("peak 1 a minute")


def test_links_to_superseded_near_and_unknown_templates(page, shop):
    narrow, wide = "Sent the weekly mail to amy", "Sent the weekly mail to <*>"
    row(page, wide).click()
    page.locator(f"#superseded a[href*='{template_id(narrow)}']").click()
    expect(page.locator("#moved p")).to_contain_text([template_id(narrow), wide, template_id(wide)])
    expect(page.locator("#detail-text")).to_have_text(wide)
    assert page.url.endswith(template_id(narrow))
    page.locator("#moved a").click()
    expect(page.locator("#moved")).to_be_hidden()

    started, paused = (f"Nightly backup job for the billing database cluster {verb}" for verb in ("started", "paused"))
    shop.count([started, paused])
    page.goto(f"{shop.url}/#id={template_id(started)}")
    page.locator("#neighbours a", has_text="paused").click()
    expect(page.locator("#detail-text")).to_have_text(paused)

    page.goto(f"{shop.url}/#id=0000000000")
    expect(page.locator("#detail-text")).to_contain_text("No template has the id")
    page.get_by_role("link", name="Search the whole history").click()
    expect(page.locator("#detail")).to_be_hidden()
    expect(page.get_by_label("Time range")).to_have_value("all")


def test_examples_come_when_there_are_some(shop, visit):
    shop.examples = [Example("till", 0, 1, problem=GONE)]
    page = visit(f"{shop.url}/#id={template_id(LEDGER)}&service=till")
    expect(page.locator("#examples")).to_contain_text("None of its events matches the filters yet")
    shop.count([f"ERROR {LEDGER}"], "till")
    refresh(page)
    expect(page.locator("#examples")).to_contain_text(f"{GONE}.Its next event will be shown here")
    assert "locked" in run_as_printed(page.locator("#examples code"))
    shop.examples = [Example("till", 0, 2, message=LEDGER, text=LEDGER)]
    shop.count([f"ERROR {LEDGER}"], "till")
    page.get_by_role("button", name="Read again").click()
    expect(page.locator("#examples pre")).to_have_text([LEDGER])


def test_arabic_and_hebrew_run_from_right_to_left(site, visit):
    site.count(["INFO Redis فشل الاتصال بعد 3 محاولات مع Kafka الآن", "INFO ההזמנה 17 נכשלה אחרי 250 ms היום"])
    page = visit(site.url)
    for words in (
        ["Redis", "فشل", "<NUM>", "محاولات", "Kafka", "الآن"],
        ["ההזמנה", "<NUM>", "נכשלה", "<TIME>", "היום"],
    ):
        row(page, words[-1]).click()
        expect(page.locator("#detail-text")).to_contain_text(words[-1])
        for text in (texts(page).filter(has_text=words[-1]), page.locator("#detail-text")):
            lefts = text.evaluate(LEFT_OF_EACH, words)
            assert lefts == sorted(lefts, reverse=True)


def test_a_long_template_with_many_services_is_folded(site, visit):
    text = " ".join(distinct_lines(85))
    with state_in(site.folder) as state:
        for name in distinct_lines(60):
            state.count([text], time.time(), name.replace(" ", "-"))
    for options in ({}, {"device": PHONE}):
        page = visit(f"{site.url}/#id={template_id(text)}", **options)
        expect(page.locator("#examples pre").first).to_be_visible()
        assert is_on_top(page.locator("#examples pre").first)
    page.get_by_role("button", name="more").click()
    expect(fact(page, "Services").locator("a")).to_have_count(60)
    page.get_by_role("button", name="Show the whole template").click()
    assert page.locator("#detail-text").bounding_box()["height"] > 800


def test_values_follow_the_range_and_stay_text(site, visit):
    def baked(took, oven):
        return [json.dumps({"msg": f"baked in {took}", "oven": oven})] * 20

    site.count(baked("90 s", "north"), ago=7200)
    site.count(baked("400 us", MARKUP[:48]) + baked("250 ms", MARKUP[:48]))
    page = visit(f"{site.url}/#id={template_id('baked in <TIME>')}")
    expect(page.locator("#values")).to_contain_text("Of 40 events in this time range.")
    expect(page.locator("#values .slot")).to_have_text(["<TIME>"])
    expect(page.locator("#values .quantiles b")).to_have_text(["400 µs"] * 2 + ["250 ms"] * 3)
    expect(page.locator("#values .example").last.locator("li")).to_have_text(
        [f"{MARKUP[:48]}38 · 95%", "some other value2 · 5%"]
    )
    page.goto(f"{page.url}&since=3h")
    expect(page.locator("#values .quantiles b").last).to_have_text("1.5 min")


def test_queries_follow_the_open_template(page, shop):
    row(page, POOL).click()
    page.get_by_text("Find its lines in a log store").click()
    query = page.locator("#query code")
    expect(query).to_contain_text("exhausted")
    assert re.search(query.inner_text(), "WARN Pool exhausted after 12 tries")
    page.get_by_label("Query language").select_option(label="ClickHouse SQL")
    row(page, LEDGER).click()
    expect(query).to_contain_text(re.compile("SELECT.*Ledger", re.DOTALL))
    shop.count(["INFO 10.0.0.7"])
    page.goto(f"{shop.url}/#id={template_id('<IP>')}")
    page.get_by_label("Query language").select_option(label="Elasticsearch")
    expect(page.locator("#query")).to_contain_text("the template has none")


def test_a_pin_shows_its_owner_runbook_and_muting(site, visit):
    runbook = "https://wiki.example/ledger"
    pins = {
        "ledger": {"match": [LEDGER, "Ledger is busy"], "owner": "team-books", "runbook": runbook},
        "pool": {"match": POOL, "runbook": "javascript:alert(1)", "mute": True},
    }
    site.count([LEDGER, "Pool exhausted after 3 tries", "Cart saved"], mining__pinned=pins)
    page = visit(site.url)
    row(page, LEDGER).get_by_text("owner: team-books").click()
    expect(fact(page, "Owner")).to_have_text("team-books")
    expect(fact(page, "Runbook").get_by_role("link")).to_have_attribute("href", runbook)
    expect(fact(page, "Also matches")).to_have_text("Ledger is busy")
    expect(page.locator("#pin")).to_be_hidden()

    row(page, POOL).get_by_text("muted").click()
    expect(page.locator("#story")).to_contain_text("It is muted")
    expect(fact(page, "Runbook")).to_have_text("javascript:alert(1)")
    expect(fact(page, "Runbook").locator("a")).to_have_count(0)

    row(page, "Cart saved").click()
    page.get_by_text("Pin it").click()
    expect(page.locator("#pin code")).to_contain_text(re.compile("pinned:.*Cart saved", re.DOTALL))

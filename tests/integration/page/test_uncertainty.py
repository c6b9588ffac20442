"""The page claims no more than it knows."""

import time

from playwright.sync_api import expect

from logsim.kernel.mining import template_id
from logsim.query.notices import Notice
from tests.integration.page.test_meaning import NEW, OLD, ForEachThread
from tests.support.meaning import install_encoder
from tests.support.page import Site, fact, refresh, row, texts
from tests.support.state import state_in

MINUTE = 60


def test_no_events_is_not_0_while_a_replica_is_missing(site, visit, monkeypatch):
    site.count([OLD], ago=120 * MINUTE)
    site.count([NEW])
    page = visit(f"{site.url}/#id={template_id(OLD)}")
    expect(fact(page, "Count")).to_have_text("0")
    monkeypatch.setattr("logsim.query.reader.notices_about", lambda *_: [Notice("missing", "A replica is away")])
    refresh(page)
    expect(fact(page, "Count")).to_have_text("unknown")
    expect(page.locator("#story")).to_contain_text("Another replica may have some")


def test_a_search_that_finds_only_similar_templates_offers_the_whole_history(visit, monkeypatch, tmp_path):
    install_encoder(monkeypatch, tmp_path)
    with Site(tmp_path, ForEachThread()).served() as site:
        site.count([OLD], ago=120 * MINUTE)
        site.count([NEW])
        page = visit(site.url)
        page.get_by_label("Search").fill(OLD)
        expect(row(page, NEW)).to_contain_text("similar in meaning")
        page.get_by_role("link", name="Look in the whole history").click()
        expect(texts(page)).to_have_text([OLD, NEW])
        expect(page.locator("#no-words")).to_be_hidden()


def test_a_delay_has_seconds_only_if_both_onsets_do(site, visit):
    incident = time.time() // MINUTE * MINUTE - 30 * MINUTE
    with state_in(site.folder) as state:
        for minute in range(-150, 30):
            at = incident + minute * MINUTE
            state.count(["INFO Order 7 placed"] * 20 + ["INFO Cart viewed"] * 20, at)
            state.count(["WARN Slow answer"] * (80 if minute >= 0 else 2), at)
            state.count(["WARN Queue is long"] * (80 if minute >= 1 else 2), at)
            if minute == -1:
                state.count(["FATAL Panic in the journal"], at + 50, "db")
                state.count(["FATAL Lost the database"], at + 53, "api")
    page = visit(f"{site.url}/#tab=changes")
    expect(texts(page)).to_have_count(4)
    for text, delays in (("Lost", ["+3 s"]), ("Queue", ["+1 min"]), ("Slow", [])):
        expect(row(page, text).locator(".onset .muted")).to_have_text(delays)

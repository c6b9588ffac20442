"""The page on real daemons, while Kafka, a replica and then the daemon itself go away."""

import json
import time
from contextlib import ExitStack
from urllib.request import Request, urlopen

from playwright.sync_api import expect

from logsim.demo.broker import EmbeddedBroker
from logsim.kernel.mining import template_id
from tests.support.brokers import Broker
from tests.support.daemon import DaemonProcess
from tests.support.page import PHONE, distinct_lines, is_on_top, refresh, row, rows, run_as_printed, seconds_from
from tests.support.state import LEDGER, POOL

TOKEN = "a-token-for-the-page-test"
SIGNED_IN = {"http_credentials": {"username": "", "password": TOKEN}}
PAID = "Invoice paid after <TIME>"
RECORD = '{"msg":"Invoice paid after 250 ms","total":10.50,"at_ns":1798761600123456789,"took":0.12345678901234567890}'


def test_two_replicas_until_nothing_is_left(tmp_path, visit):
    with ExitStack() as kafka, ExitStack() as daemons:
        broker = Broker(kafka.enter_context(EmbeddedBroker()).address, "embedded")  # one that this test may stop
        broker.produce("logs", [])
        lone = DaemonProcess(
            broker.address, "logs", tmp_path / "a", config={"http": {"token": TOKEN, "examples": True}}
        )
        settings = {"http": {"token": TOKEN, "peers": [lone.address]}}
        whole = DaemonProcess(broker.address, "logs", tmp_path / "b", lone.group, config=settings)
        for daemon in (lone, whole):
            daemons.callback(daemon.start(wait=False).kill)
        lone.wait_for(lambda: lone.status("/readyz") == whole.status("/readyz") == 200)
        lone.wait_for(lambda: lone.partitions() == whole.partitions() == 2)
        broker.produce("logs", [RECORD] * 40 + distinct_lines(48) * 4)

        stranger = visit(f"{whole.url}/#", http_credentials={"username": "", "password": "a guess"})
        expect(stranger.locator("body")).to_contain_text("token")
        expect(stranger.locator("table")).to_have_count(0)

        phone = visit(f"{lone.url}/#id={template_id(PAID)}", PHONE, **SIGNED_IN)
        expect(phone.get_by_role("status")).to_contain_text("This replica is one of several")
        phone.get_by_text("Whole record").first.click()
        expect(phone.locator("#examples details pre").first).to_have_text(RECORD)
        phone.get_by_role("button", name="Read values").click()
        expect(phone.locator("#values li")).to_contain_text(["250 ms"])

        page = visit(f"{whole.url}/#id=0000000000", **SIGNED_IN)
        notices = page.get_by_role("status")
        expect(page.locator("#totals")).to_contain_text("49 templates · 232 events")
        expect(notices).to_be_empty()
        assert PAID in run_as_printed(page.locator("#unknown code"), LOGSIM_HTTP_TOKEN=TOKEN)
        row(page, PAID).click()
        expect(page.locator("#examples")).to_contain_text("LOGSIM_HTTP_TOKEN")
        assert RECORD in run_as_printed(page.locator("#examples code"), LOGSIM_HTTP_TOKEN=TOKEN)
        page.get_by_role("button", name="Read values").click()  # they need no examples
        expect(page.locator("#values li")).to_contain_text(["250 ms"])

        lone.kill()
        refresh(page)
        refresh(phone)
        expect(notices).to_contain_text(lone.address)
        expect(row(page, PAID).locator(".count")).to_have_text("20")
        expect(phone.get_by_role("status")).to_contain_text("Not updated since")
        assert is_on_top(phone.locator("#notices .notice"))
        assert is_on_top(phone.get_by_role("button", name="Close"))

        kafka.close()
        expect(notices).to_contain_text("Nothing is being read from Kafka")

        page.get_by_role("button", name="Close").click()
        rows(page).last.scroll_into_view_if_needed()
        expect(rows(page).last.locator(".last")).to_contain_text("ago", use_inner_text=True)
        whole.kill()
        refresh(page)
        expect(notices).to_contain_text("logsim does not answer")
        assert seconds_from(notices.inner_text(), time.time()) < 30
        assert is_on_top(notices)
        expect(rows(page).last.locator(".last")).to_contain_text(":", use_inner_text=True)

        whole.start()
        answer = urlopen(Request(f"{whole.url}/api/overview", headers={"Authorization": f"Bearer {TOKEN}"})).read()
        assert "not_reading" in [notice["kind"] for notice in json.loads(answer)["notices"]]
        refresh(page)
        expect(notices).not_to_contain_text("Not updated since")


def test_nothing_old_is_shown_under_a_new_address_while_the_daemon_is_down(page):
    row(page, LEDGER).click()
    expect(page.locator("#detail-text")).to_have_text(LEDGER)
    page.route("**/api/**", lambda route: route.abort())
    row(page, POOL).click()
    expect(page.get_by_role("status")).to_contain_text("Not updated since")
    expect(page.locator("#detail").get_by_text(LEDGER).locator("visible=true")).to_have_count(0)
    expect(rows(page)).to_have_count(9)
    page.get_by_role("combobox", name="Service").select_option("till")
    expect(rows(page)).to_have_count(0)
    page.unroute("**/api/**")
    expect(rows(page)).to_have_count(2)
    expect(page.locator("#detail-text")).to_have_text(POOL)


def test_a_daemon_that_hangs_is_told_of_before_the_request_times_out(page):
    held = []
    page.route("**/api/**", lambda route: held.append(route))
    expect(page.get_by_role("status")).to_contain_text("logsim is slow to answer")

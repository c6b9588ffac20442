"""From a notification's link to a request's lines, on two real daemons that go on reading."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.support import require
from tests.support.bakery import Bakery, Fault
from tests.support.brokers import NEEDS_FULL_BROKER, unique_name
from tests.support.daemon import DaemonProcess
from tests.support.page import PHONE, WIDE, refresh, run_as_printed
from tests.support.state import MARKUP

GAVE_UP = "Gave up on the order"
# The lines of an order that fails. They are spread over all partitions, and so over both replicas.
ORDER = [
    ("till", "Order taken"),
    ("pantry", "Weighing flour"),
    ("pantry", "Flour set aside"),
    ("till", "Ingredients are ready"),
    ("till", GAVE_UP),
    ("gate", "POST /orders 502"),
]


@pytest.fixture(scope="module")
def bakery(broker, tmp_path_factory):
    """The oven has been out of reach for three minutes. Only the first replica shows lines."""
    require(broker.full, NEEDS_FULL_BROKER)
    topic, group, now = broker.create_topic(), unique_name(), time.time()
    shop, done = Bakery((Fault("unreachable", "oven", now - 180),)), threading.Event()

    def produce(lines):
        broker.produce(topic, ({"value": line, "timestamp": int(1000 * at)} for at, line in lines))

    def stream(lines):
        while not done.wait(0.5):
            due = [line for line in lines if line[0] < time.time()]
            produce(due)
            del lines[: len(due)]

    replicas = [DaemonProcess(broker.address, topic, tmp_path_factory.mktemp("state"), group) for _ in range(2)]
    with ExitStack() as stack:
        stack.callback(broker.delete_topic, topic)
        for replica, peer in zip(replicas, replicas[::-1], strict=True):
            replica.config = {"http": {"peers": [peer.address], "examples": replica is replicas[0]}}
            stack.callback(replica.start(wait=False).kill)
        replicas[0].wait_for(lambda: all(replica.status("/readyz") == 200 for replica in replicas))
        replicas[0].wait_for(lambda: all(replica.partitions() == 2 for replica in replicas))
        live = stack.enter_context(ThreadPoolExecutor(1)).submit(stream, shop.lines(now - 1200, now + 900))
        stack.callback(done.set)
        links = [replica.wait_for(partial(link_of, replica), "the incident's alert", 180) for replica in replicas]
        yield SimpleNamespace(replicas=replicas, links=links, topic=topic, broker=broker)
    live.result()


def link_of(replica):
    return next((sample.labels["link"] for sample in replica.metrics() if "link" in sample.labels), None)


@pytest.mark.parametrize("device", [WIDE, PHONE], ids=["wide", "phone"])
def test_three_clicks_lead_from_the_alert_to_a_whole_request(bakery, visit, device):
    page = visit(bakery.links[0], device)
    expect(page.locator("#incident .when")).to_contain_text("going on")
    expect(page.locator("#incident .timeline")).to_contain_text(GAVE_UP)
    expect(page.get_by_role("status")).to_be_empty()
    page.get_by_role("link", name="Lines at its start").click()
    page.locator(".line", has_text=GAVE_UP).get_by_role("link", name="Request").first.click()

    expect(page.locator(".of-request .line")).to_have_count(len(ORDER))
    services, messages = (page.locator(f".line {part}").all_inner_texts() for part in (".service-name", "summary"))
    assert list(zip(services, messages, strict=True)) == ORDER  # though the gate's stamp is in whole seconds
    expect(page.locator(".wait")).to_have_count(len(ORDER) - 2)
    request = page.locator("#lines h2 code").inner_text()
    own = [record for record in bakery.broker.records(bakery.topic) if request.encode() in record.value()]
    assert (len(own), len({record.partition() for record in own})) == (len(ORDER), 4)
    assert page.evaluate("document.documentElement.scrollWidth") == device["viewport"]["width"]


def test_the_keyboard_goes_there_and_back_while_the_counts_grow(bakery, visit):
    page = visit(f"{bakery.replicas[0].url}/#")
    expect(page.locator(".verdict")).to_have_text("1 incident going on", use_inner_text=True)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    amount = page.locator(".timeline li", has_text=GAVE_UP).filter(has=page.locator(".mark.new")).locator(".note")
    before = amount.inner_text()
    page.keyboard.press("j")
    expect(amount).not_to_have_text(before, timeout=120_000)
    expect(page.get_by_role("link", name="Lines at its start")).to_be_focused()
    page.keyboard.press("Enter")
    second = page.get_by_role("link", name="Request").nth(1)
    expect(second).to_be_visible()
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".of-request")).to_be_visible()
    page.keyboard.press("Escape")
    expect(second).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#incident h2")).to_be_visible()


def test_later_and_earlier_pass_over_no_line(bakery, visit):
    def stamps_after(action):
        with page.expect_response("**/api/lines?*"):
            action()
        expect(page.locator("#lines .line")).to_have_count(200)
        return page.locator(".line time").all_inner_texts()

    page = visit(f"{bakery.replicas[0].url}/#")
    first = stamps_after(lambda: page.goto(f"{page.url}tab=lines&at={time.time() - 600:.0f}&from=till"))
    expect(page.locator("#lines .notice")).to_have_count(0)
    later = stamps_after(page.get_by_role("button", name="Later").click)
    assert later[0] == first[-1]
    assert stamps_after(page.get_by_role("button", name="Earlier").click)[1:] == first[:-1]


def test_with_examples_off_the_page_gives_the_command(bakery, visit):
    page = visit(bakery.links[1])
    page.get_by_role("link", name="Lines at its start").click()
    expect(page.locator("#lines")).to_contain_text("http.examples is off")
    assert GAVE_UP in run_as_printed(page.locator("#lines code"))


def test_a_line_stays_text_and_folds_its_trace(bakery, visit):
    message = f"{MARKUP} password=hunter2-hunter2\n\tat Menu.draw(Menu.java:7)\n\tat Menu.main(Menu.java:3)"
    at = time.time()
    bakery.broker.produce(bakery.topic, [json.dumps({"service": "printer", "level": "info", "message": message})])
    bakery.replicas[0].wait_for_checkpoints(2)
    page = visit(f"{bakery.replicas[0].url}/#tab=lines&at={at - 1:.0f}&from=printer")
    expect(page.locator(".line summary")).to_contain_text([MARKUP])
    expect(page.get_by_text("Menu.java:7").first).to_be_hidden()
    page.get_by_text("2 more lines").click()
    expect(page.get_by_text("Menu.java:7").first).to_be_visible()
    expect(page.locator("#lines :is(img, script)")).to_have_count(0)
    assert "hunter2" not in page.content()


def test_a_notice_at_the_top_is_not_repeated_above_the_lines(bakery, visit):
    def with_notice(notice):
        def answer(route):
            found = route.fetch().json()
            route.fulfill(json=found | {"notices": [notice]})

        return answer

    page = visit(f"{bakery.replicas[0].url}/#")
    page.route("**/api/overview*", with_notice({"kind": "clock", "text": "A clock is wrong"}))
    page.route("**/api/lines?*", with_notice("A clock is wrong."))
    page.goto(f"{page.url}tab=lines")
    page.reload()
    expect(page.locator(".line").first).to_be_visible()
    expect(page.get_by_text("A clock is wrong")).to_have_count(1)
    page.unroute_all(behavior="ignoreErrors")


def test_a_missing_replica_is_named_beside_the_incident(bakery, visit):
    page = visit(bakery.links[0])
    expect(page.locator("#incident h2")).to_be_visible()
    with bakery.replicas[1].frozen():
        refresh(page)
        expect(page.get_by_role("status")).to_contain_text("does not answer")


def test_an_instant_with_more_lines_than_a_page_is_given_whole(broker, tmp_path, visit):
    start, topic = int(time.time()) - 600, broker.create_topic()
    seconds = [start] * 230 + [start + 1] * 5
    lines = (json.dumps({"time": at, "msg": f"Order {n} taken"}) for n, at in enumerate(seconds))
    broker.produce(topic, [{"value": line, "timestamp": 1000 * start} for line in lines])
    with DaemonProcess(broker.address, topic, tmp_path, config={"http": {"examples": True}}) as daemon:
        daemon.wait_for(lambda: daemon.stored_events() == len(seconds), "every event")
        page = visit(f"{daemon.url}/#tab=lines&at={start}")
        expect(page.locator("#lines .line")).to_have_count(230)
        page.get_by_role("button", name="Later").click()
        expect(page.locator("#lines .line")).to_have_count(5)
        page.get_by_role("button", name="Earlier").click()
        expect(page.locator("#lines .line")).to_have_count(230)
        page.close()

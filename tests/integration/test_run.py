"""`logsim run` when nothing goes wrong."""

import json
import re
import shlex
import subprocess
import sys
import time

from tests.support.brokers import TIMEOUT, unique_name
from tests.support.daemon import NO_HOLD, DaemonProcess
from tests.support.http import get
from tests.support.waiting import wait_until


def test_counts_several_topics_and_commits_what_it_counted(broker, tmp_path):
    orders, cards = broker.create_topic(), broker.create_topic()
    broker.produce(orders, [f"INFO order {n} shipped" for n in range(300)])
    broker.produce(cards, [f"ERROR card {n} declined" for n in range(20)])
    with DaemonProcess(broker.address, [orders, cards], tmp_path, config=NO_HOLD) as daemon:
        daemon.wait_for_events(320)
        ids = daemon.templates()
        name = "logsim_template_events_total"
        assert daemon.value(name, template_id=ids["order <NUM> shipped"], service=orders, level="info") == 300
        assert daemon.value(name, template_id=ids["card <NUM> declined"], service=cards, level="error") == 20
        assert (daemon.status("/healthz"), daemon.status("/readyz")) == (200, 200)
        daemon.wait_for(lambda: broker.committed(daemon.group, orders) == 300, "the commit")
        assert (daemon.partitions(), daemon.value("logsim_consumer_lag_records")) == (8, 0)
        assert daemon.value("logsim_baseline_timestamp_seconds")
        assert "WARN" not in daemon.log


def test_a_regex_takes_the_topics_that_start_with_it_as_they_appear(full_broker, tmp_path, protocol):
    stem = unique_name()
    for name in (f"{stem}.app-1.eu", f"{stem}.app-d", f"old.{stem}.app-1"):
        full_broker.produce(full_broker.create_topic(name=name), ["cache warmed"] * 10)
    # POSIX has neither (?: nor \d. The second regex matches Kafka's own topic of offsets, which holds no logs.
    with DaemonProcess(
        full_broker.address, [rf"^(?:{stem}|none)[.]app-\d+", "^__consumer"], tmp_path, args=protocol
    ) as daemon:
        daemon.wait_for_events(10)
        full_broker.produce(full_broker.create_topic(name=f"{stem}.app-22"), ["cache warmed"] * 5)
        daemon.wait_for_events(15)
        assert (daemon.value("logsim_records_total"), daemon.partitions()) == (15, 8)


def test_start_latest_skips_the_backlog_of_a_new_group_only(broker, tmp_path):
    topic = broker.create_topic()
    broker.produce(topic, ["from before"] * 40)
    with DaemonProcess(broker.address, topic, tmp_path, args=["--start", "latest"]) as daemon:
        daemon.wait_ready()
        daemon.stop()
        broker.produce(topic, ["while stopped"] * 7)
        daemon.start().wait_for_events(7)
        assert list(daemon.templates()) == ["while stopped"]


def test_start_latest_reads_all_of_a_topic_that_appears_later(full_broker, tmp_path):
    stem = unique_name()
    full_broker.produce(full_broker.create_topic(name=f"{stem}.a"), ["from before"] * 40)
    with DaemonProcess(full_broker.address, f"^{stem}", tmp_path, args=["--start", "latest"]) as daemon:
        daemon.wait_ready()
        with daemon.frozen():
            full_broker.produce(full_broker.create_topic(name=f"{stem}.b"), ["first words"] * 9)
        daemon.wait_for_events(9)


def test_the_demo_prints_a_command_that_tells_its_story_and_shows_what_is_new():
    command = [sys.executable, "-m", "logsim", "demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as demo:
        try:
            page = next(line for line in demo.stdout if line.startswith("Page:")).split()[1]
            printed = shlex.split(next(line for line in demo.stdout if " incidents " in line))

            def suspects() -> set[str]:
                asked = [*printed, "--limit", "10", "-o", "json"]
                done = subprocess.run(asked, capture_output=True, text=True, timeout=TIMEOUT)
                return {told["suspects"][0]["service"] for told in json.loads(done.stdout or "{}").get("incidents", ())}

            wait_until(lambda: suspects() >= {"shipping", "postgres"}, 120, "the story")
            # The table shows the daemon's own marks, which it caches for a while.
            wait_until(lambda: "No database" in get(f"{page}api/templates?new=true"), 120, "the mark")
            time.sleep(3)  # the table is drawn twice a second
        finally:
            demo.terminate()
        shown, errors = demo.communicate(timeout=TIMEOUT)
    assert (demo.returncode, errors) == (0, "")
    assert re.search("NEW +No database connection available", shown)


def test_the_demo_ends_by_itself():
    command = [sys.executable, "-m", "logsim", "demo", "--seconds", "1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT)
    assert (done.returncode, done.stderr) == (0, "")
    assert "/metrics" in done.stdout

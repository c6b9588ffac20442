"""Three replicas through random faults. `make soak` runs it."""

import json
import math
import os
import random
import threading
import time
from bisect import bisect_right
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from logsim.state.value_tally import BOUNDS
from tests.support.brokers import Broker, Load, unique_name
from tests.support.daemon import NEW_PROTOCOL, NO_HOLD, DaemonProcess, assert_none_stepped_back, lasting_counters, total
from tests.support.waiting import wait_until

FAULTS = int(os.environ.get("SOAK_FAULTS", 200))
SESSION = 3  # seconds


def check_values(replicas: list[DaemonProcess], produced: int) -> None:
    """The replicas' histograms add up to that of the orders' numbers."""
    numbers, samples = [n for n in range(1, produced + 1) if n % 4], [s for each in replicas for s in each.metrics()]
    buckets = Counter()
    for sample in (sample for sample in samples if sample.name == "logsim_pinned_number_bucket"):
        buckets[float(sample.labels["le"])] += sample.value
    assert buckets == {end: bisect_right(numbers, end) for end in (*BOUNDS["number"], math.inf)}
    assert total(samples, "logsim_pinned_number_sum") == sum(numbers)
    assert total(samples, "logsim_pinned_values_total", value="shipped") == len(numbers)


def check_output(broker: Broker, topic: str, output: str, as_events: bool) -> None:
    """Every record is there, and a repeat has the same source."""
    lines = {f"{topic}:{r.partition()}:{r.offset()}" + ":0" * as_events: r.value() for r in broker.records(topic)}
    sources = Counter()
    for record in broker.records(output):
        headers = dict(record.headers())
        sources[source := headers["logsim.source"].decode()] += 1
        assert (headers["logsim.level"] == b"error") == lines[source].startswith(b"ERROR")
        if as_events:
            assert json.loads(record.value())["message"].encode() == lines[source].removeprefix(b"ERROR ")
        else:
            assert record.value() == lines[source]
    print(f"{len(sources)} in the output, and {sources.total() - len(sources)} repeats")
    assert len(sources) == len(lines)


@pytest.mark.soak
@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_three_replicas_through_random_faults(own_kafka, tmp_path, protocol):
    own_kafka.settings = {"group.consumer.session.timeout.ms": SESSION * 1000}
    topic, group, chance = own_kafka.start().create_topic(partitions=6), unique_name(), random.Random(FAULTS)
    args = NEW_PROTOCOL if protocol == "consumer" else ("-X", f"session.timeout.ms={SESSION * 1000}")
    output, as_events = own_kafka.create_topic(partitions=3), protocol == "consumer"
    config = NO_HOLD | {"output": {"topic": output, "format": "event" if as_events else "record"}}
    config |= {"mining": {"pinned": {"order": "order <NUM:number> <*:step>"}}}
    replicas = [
        DaemonProcess(own_kafka.address, topic, tmp_path / name, group, [*args, "--sharing-topic=shared"], config)
        for name in "abc"
    ]
    shown: dict[DaemonProcess, dict] = {replica: {} for replica in replicas}
    faults, returns, freezing = [], [], threading.Lock()

    def look_at(replica: DaemonProcess) -> None:
        before, shown[replica] = shown[replica], lasting_counters(replica.metrics())
        assert_none_stepped_back(before, shown[replica])

    def come_back(replica: DaemonProcess) -> None:
        returns.append(bool(replica.pending_events()))
        time.sleep(chance.choice([0, SESSION + 2]))
        look_at(replica.start())

    def kill(replica: DaemonProcess) -> None:
        replica.kill()
        come_back(replica)

    def stop(replica: DaemonProcess) -> None:
        assert replica.stop() == 0, replica.log
        come_back(replica)

    def pause(replica: DaemonProcess) -> None:
        with replica.frozen():
            time.sleep(SESSION + chance.uniform(0.5, 2))

    def freeze_broker(replica: DaemonProcess) -> None:
        with freezing, own_kafka.frozen():
            time.sleep(chance.uniform(0.5, SESSION + 1))

    def freeze_broker_and_kill(replica: DaemonProcess) -> None:
        with freezing, own_kafka.frozen():
            time.sleep(chance.uniform(1, 2))
            replica.kill()
        come_back(replica)

    def afflict(replica: DaemonProcess) -> None:
        """Each replica has a thread, so that faults overlap."""
        for fault in plan:
            replica.wait_ready()
            time.sleep(chance.uniform(0.5, 3))
            look_at(replica)
            fault(replica)
            faults.append(fault.__name__)
            print(len(faults), end=" ", flush=True)

    plan = iter(chance.choices([kill, stop, pause, freeze_broker, freeze_broker_and_kill], k=FAULTS))
    with ExitStack() as running:
        for replica in replicas:
            running.enter_context(replica)
        with Load(own_kafka, topic, outages=True) as load, ThreadPoolExecutor(len(replicas)) as threads:
            list(threads.map(afflict, replicas))
        wait_until(lambda: own_kafka.committed(group, topic) >= load.produced, 300, "the last commit")
        for replica in replicas:
            replica.wait_for(lambda r=replica: not r.stored("SELECT 1 FROM pending"), "nothing to be pending")
            look_at(replica)
        counted = [replica.stored_events() for replica in replicas]
        print(f"\n{protocol}: {load.produced} produced, {sum(counted)} counted as {counted}")
        print(f"through {dict(Counter(faults))}; {sum(returns)} of {len(returns)} restarts found counts pending")
        assert sum(counted) == load.produced
        check_values(replicas, load.produced)
        assert (
            sum(replica.value("logsim_template_events_total", level="error") for replica in replicas)
            == load.produced // 4
        )
        assert sum(replica.stored("SELECT total(events) FROM counts")[0][0] for replica in replicas) == load.produced
    check_output(own_kafka, topic, output, as_events)

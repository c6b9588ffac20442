"""kill -9 at each step of a checkpoint, and at random."""

import random
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.support.brokers import Load
from tests.support.daemon import (
    NO_HOLD,
    STATIC_MEMBER,
    DaemonProcess,
    assert_none_stepped_back,
    lasting_counters,
    total,
)

# Each step, and where the counts are by then.
STEPS = {
    "assigned": None,
    "counted": None,
    "storing": None,
    "stored": "pending",
    "commit sent": "pending",
    "committed": "pending",
    "confirming": "pending",
    "confirmed": "shown",
}


def crash(daemon: DaemonProcess, step: str) -> None:
    shown, healthy = daemon.stored_events() if daemon.process else 0, daemon.program
    daemon.program = [sys.executable, Path(__file__).with_name("crashing.py"), step]
    assert daemon.start(wait=False).wait_for_exit() == -signal.SIGKILL
    daemon.program = healthy
    assert (daemon.stored_events() > shown) == (STEPS[step] == "shown")
    assert bool(daemon.pending_events()) == (STEPS[step] == "pending")


@pytest.mark.parametrize("step", STEPS)
def test_a_crash_at_each_step_is_exact_after_a_restart_and_after_a_takeover(full_broker, tmp_path, step):
    broker = full_broker  # on the embedded one, the restarts take a minute for each step
    topic = broker.create_topic()
    broker.produce(topic, [f"order {n} shipped" for n in range(1000)])
    daemon = DaemonProcess(broker.address, topic, tmp_path / "first", args=STATIC_MEMBER, config=NO_HOLD)
    crash(daemon, step)
    broker.produce(topic, ["cache warmed"] * 50)
    with daemon:
        daemon.wait_for_events(1050)
        shipped = daemon.templates()["order <NUM> shipped"]
        assert daemon.value("logsim_template_events_total", template_id=shipped) == 1000
        assert daemon.stored("SELECT sum(events) FROM counts") == [(1050,)]

    # Under the same name, the heir need not wait for the dead member's session to end.
    broker.produce(topic, ["read by one or the other"] * 200)
    crash(daemon, step)
    broker.produce(topic, ["after the death"] * 8)
    with DaemonProcess(broker.address, topic, tmp_path / "heir", daemon.group, STATIC_MEMBER) as heir:
        heir.wait_for(lambda: broker.committed(daemon.group, topic) == 1258 and not heir.pending_events(), "the rest")
    broker.produce(topic, ["after the return"] * 4)
    with daemon:
        daemon.wait_for(lambda: broker.committed(daemon.group, topic) == 1262 and not daemon.pending_events())
    assert daemon.stored_events() + heir.stored_events() == 1262


def crash_under_load(broker, folder: Path, kills: int, per_second: int, args=()) -> None:
    topic, chance = broker.create_topic(), random.Random(kills)
    with DaemonProcess(broker.address, topic, folder, args=args, config=NO_HOLD) as daemon:
        with Load(broker, topic, per_second) as load:
            daemon.wait_for(lambda: len(daemon.templates()) == 2, "both templates")
            ids = daemon.templates()
            for _ in range(kills):
                if chance.random() < 0.8:  # the others come while it joins its group
                    daemon.wait_ready()
                time.sleep(chance.uniform(0, 2.5))
                before = lasting_counters(daemon.metrics())
                daemon.kill()
                assert_none_stepped_back(before, lasting_counters(daemon.start().metrics()))
        daemon.wait_for_events(load.produced)
        samples = daemon.metrics()
        assert total(samples, "logsim_template_events_total") == load.produced
        assert total(samples, "logsim_template_events_total", level="error") == load.produced // 4
        assert daemon.templates() == ids
        print(f"{load.produced} records through {kills} kills")


def test_no_counter_steps_back_from_the_first_scrape_on(broker, tmp_path):
    crash_under_load(broker, tmp_path, kills=3, per_second=1000, args=STATIC_MEMBER)


@pytest.mark.soak
def test_fifty_random_kills_under_load(full_broker, tmp_path):
    crash_under_load(full_broker, tmp_path, kills=50, per_second=20_000)

"""SIGTERM and SIGINT, and the loss of the state."""

import shutil
import signal
import sqlite3
from contextlib import ExitStack, closing

import pytest

from logsim.demo.broker import EmbeddedBroker
from logsim.state.database import FILE_NAME, reading
from tests.support.brokers import Broker, Load
from tests.support.daemon import STATIC_MEMBER, DaemonProcess
from tests.support.waiting import free_port


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT], ids=["SIGTERM", "SIGINT"])
def test_a_stop_under_load_commits_exactly_what_was_counted(broker, tmp_path, number):
    topic = broker.create_topic()
    with Load(broker, topic), DaemonProcess(broker.address, topic, tmp_path) as daemon:
        daemon.wait_for(lambda: daemon.value("logsim_events_total"))
        assert daemon.stop(number) == 0
    assert broker.committed(daemon.group, topic) == daemon.stored_events()
    assert f"stopped after {daemon.stored_events()} events" in daemon.log


def test_a_stop_with_the_broker_gone_stores_what_was_read(tmp_path):
    # Nothing is checkpointed until the stop, which therefore has a commit to make.
    rarely = {"state": {"checkpoint_interval": "1h"}}
    with ExitStack() as stack:
        with EmbeddedBroker() as embedded:
            Broker(embedded.address, "").produce("logs", ["cache warmed"] * 30, partition=0)
            daemon = DaemonProcess(embedded.address, "logs", tmp_path, args=["-X", "debug=fetch"], config=rarely)
            stack.enter_context(daemon).wait_for_log("logs [0] at offset 30")
        daemon.wait_for_log("cannot reach the broker")
        assert daemon.stop() == 0
    assert (daemon.stored_events(), daemon.pending_events()) == (0, 30)
    assert "Traceback" not in daemon.log


@pytest.mark.parametrize("args", [(), ("--sharing-topic", "shared")], ids=["alone", "sharing"])
def test_a_stop_while_it_waits_for_its_first_broker(tmp_path, args):
    with DaemonProcess(f"127.0.0.1:{free_port()}", "logs", tmp_path, args=args) as daemon:
        daemon.wait_for_log("cannot reach the broker")
        assert daemon.stop() == 0
    assert "stopped after 0 events" in daemon.log


def test_it_stops_when_its_folder_is_deleted_and_commits_no_more(broker, tmp_path):
    topic, state = broker.create_topic(), tmp_path / "state"
    broker.produce(topic, ["cache warmed"] * 5)
    with DaemonProcess(broker.address, topic, tmp_path, args=["--state", str(state)]) as daemon:
        daemon.wait_for_events(5)
        with daemon.frozen():
            shutil.rmtree(state)
            broker.produce(topic, ["cache warmed"] * 5)
        assert daemon.wait_for_exit() == 2
    assert "deleted, moved or replaced" in daemon.log
    assert "Traceback" not in daemon.log
    assert broker.committed(daemon.group, topic) == 5


def test_it_stops_when_a_backup_is_copied_over_its_state_and_then_starts_from_that(broker, tmp_path):
    topic, state, backup = broker.create_topic(), tmp_path / FILE_NAME, tmp_path / "copy.db"
    broker.produce(topic, ["cache warmed"] * 5)
    with DaemonProcess(broker.address, topic, tmp_path, args=STATIC_MEMBER) as daemon:
        daemon.wait_for_events(5)
        with reading(tmp_path) as connection, closing(sqlite3.connect(backup)) as copy:
            connection.backup(copy)
        broker.produce(topic, ["cache warmed"] * 5)
        daemon.wait_for_events(10)
        with daemon.frozen():
            shutil.copy(backup, state)
        assert daemon.wait_for_exit() == 2
        assert state.read_bytes() == backup.read_bytes()
        daemon.start().wait_for_events(10)

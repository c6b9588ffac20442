"""Failures that no broker gives on demand, injected by patching the daemon before it starts."""

from tests.support.brokers import Load
from tests.support.daemon import DaemonProcess


def test_partitions_whose_offsets_cannot_be_found_are_tried_again(broker, tmp_path):
    patch = """
        from logsim.daemon.kafka.topics import Topics
        ask, silent = Topics.watermarks, {0, 1}
        def watermarks(topics, partitions):
            answers = {key: marks for key, marks in ask(topics, partitions).items() if key[1] not in silent}
            silent.clear()
            return answers
        Topics.watermarks = watermarks
    """
    topic = broker.create_topic()
    broker.produce(topic, ["cache warmed"] * 100)
    with DaemonProcess(broker.address, topic, tmp_path).patched(patch) as daemon:
        daemon.wait_for_events(100)
        assert f"Kafka gave no offsets for {topic}[0, 1]" in daemon.log


def test_a_write_that_fails_in_a_rebalance_callback_ends_it_without_a_commit(broker, tmp_path):
    patch = """
        from logsim.state.store import Store
        def write(store, positions):
            if positions:
                store.connection.executescript("PRAGMA query_only = ON; DELETE FROM meta")
        Store.write_positions = write
    """
    topic = broker.create_topic()
    broker.produce(topic, ["cache warmed"] * 100)
    daemon = DaemonProcess(broker.address, topic, tmp_path, args=["--start", "latest"]).patched(patch)
    assert daemon.start(wait=False).wait_for_exit() == 2
    assert "cannot write to" in daemon.log
    assert broker.committed(daemon.group, topic) == 0


def test_while_kafka_confirms_nothing_it_shows_nothing_and_stops_reading(broker, tmp_path):
    patch = f"""
        import os
        from logsim.daemon.kafka import checkpointer
        from logsim.daemon.kafka.commits import Commits
        checkpointer.LONGEST_GAP, checkpointer.MAX_PENDING, send = 1, 2, Commits.send
        Commits.send = lambda *given: os.path.exists({str(tmp_path / "mended")!r}) and send(*given)
    """
    topic = broker.create_topic()
    with DaemonProcess(broker.address, topic, tmp_path).patched(patch) as daemon:
        with Load(broker, topic) as load:
            daemon.wait_for_log("Kafka is not confirming commits")
            daemon.wait_for_checkpoints(1)
            pending = daemon.pending_events()
            daemon.wait_for_checkpoints(2)
            assert (daemon.value("logsim_events_total"), daemon.pending_events()) == (0, pending)
        (tmp_path / "mended").touch()
        daemon.wait_for_events(load.produced)


def test_a_loop_that_has_stalled_fails_the_health_check_and_still_serves_metrics(broker, tmp_path):
    patch = """
        import time, logsim.daemon.loop
        from logsim.state.ledger import Ledger
        def count(*_):
            logsim.daemon.loop.STALLED_AFTER = 1
            time.sleep(3600)
        Ledger.add = count
    """
    topic = broker.create_topic()
    with DaemonProcess(broker.address, topic, tmp_path).patched(patch) as daemon:
        broker.produce(topic, ["cache warmed"])
        daemon.wait_for(lambda: daemon.status("/healthz") == 503, "the health check to fail")
        assert daemon.status("/metrics") == 200

"""A topic is deleted and made again under the same name."""

import pytest

from tests.support.daemon import NO_HOLD, DaemonProcess


def recreate(broker, topic: str, records: int) -> None:
    broker.delete_topic(topic)
    broker.produce(broker.create_topic(name=topic), ["in the new topic"] * records)


def test_while_it_runs(full_broker, tmp_path, protocol):
    topic, expected = full_broker.create_topic(), 40
    full_broker.produce(topic, ["in the old topic"] * 40)
    with DaemonProcess(full_broker.address, topic, tmp_path, args=protocol, config=NO_HOLD) as daemon:
        daemon.wait_for_events(expected)
        # Frozen, it never sees the topic missing. The new one is longer than the old, then as long, then shorter.
        for records in (100, 100, 8):
            with daemon.frozen():
                recreate(full_broker, topic, records)
            daemon.wait_for_events(expected := expected + records)

        full_broker.delete_topic(topic)
        daemon.wait_for_log(f"the topic {topic} does not exist")
        full_broker.produce(full_broker.create_topic(name=topic), ["in the new topic"] * 20)
        daemon.wait_for_events(expected + 20)


def test_while_it_is_stopped_even_with_start_latest(full_broker, tmp_path):
    topic = full_broker.create_topic()
    with DaemonProcess(full_broker.address, topic, tmp_path, args=["--start", "latest"]) as daemon:
        daemon.wait_ready()
        full_broker.produce(topic, ["in the old topic"] * 40)
        daemon.wait_for_events(40)
        daemon.stop()
        recreate(full_broker, topic, 100)
        daemon.start().wait_for_events(140)
        assert "its stored offset does not apply" in daemon.log


@pytest.mark.parametrize("made_again", [False, True], ids=["deleted", "made again"])
def test_what_was_read_just_before_is_still_counted(full_broker, tmp_path, protocol, made_again):
    patch = """
        import logging
        from logsim.state.ledger import Ledger
        add = Ledger.add
        Ledger.add = lambda ledger, mined: (add(ledger, mined), logging.warning("read to %d", mined.records.end))
    """
    topic, rarely = full_broker.create_topic(partitions=1), {"state": {"checkpoint_interval": "1h"}}
    full_broker.produce(topic, ["in the old topic"] * 40)
    with DaemonProcess(full_broker.address, topic, tmp_path, args=protocol, config=rarely).patched(patch) as daemon:
        daemon.wait_for_log("read to 40")
        full_broker.delete_topic(topic)
        if made_again:
            full_broker.create_topic(partitions=1, name=topic)
        daemon.wait_for_events(40)

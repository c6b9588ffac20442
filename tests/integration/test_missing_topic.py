from tests.support.brokers import unique_name
from tests.support.daemon import DaemonProcess


def test_a_missing_topic_is_named_once_and_picked_up_later(full_broker, tmp_path, protocol):
    topic = unique_name()
    with DaemonProcess(full_broker.address, topic, tmp_path, args=protocol) as daemon:
        daemon.wait_for_log(f"the topic {topic} does not exist")
        daemon.wait_for_checkpoints(3)
        daemon.assert_not_repeated("does not exist")
        assert topic not in full_broker.admin().list_topics(timeout=30).topics
        full_broker.produce(full_broker.create_topic(name=topic), ["cache warmed"] * 12)
        daemon.wait_for_events(12)


def test_a_regex_that_matches_nothing_is_named(full_broker, tmp_path):
    stem = unique_name()
    with DaemonProcess(full_broker.address, f"^{stem}", tmp_path) as daemon:
        daemon.wait_for_log(f"does any topic match ^{stem}?")
        full_broker.produce(full_broker.create_topic(name=stem), ["cache warmed"] * 12)
        daemon.wait_for_events(12)

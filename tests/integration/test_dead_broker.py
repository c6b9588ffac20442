"""One broker of two dies, and the cluster has not yet fenced it."""

from confluent_kafka.admin import NewTopic

from tests.support.brokers import TIMEOUT, Load
from tests.support.daemon import DaemonProcess

# librdkafka spins while a question waits for a dead controller. This logs each that was left waiting.
NOTE_SILENCES = """
    import logging
    from logsim.daemon.kafka.topics import Topics
    ids = Topics.ids
    def noting(topics, names):
        answers = ids(topics, names)
        logging.warning("asked for ids: %s", "answered" if answers else "silence")
        return answers
    Topics.ids = noting
"""


def test_it_names_the_dead_one_counts_on_and_soon_stops_asking_it(own_kafka, tmp_path):
    own_kafka.settings = {"broker.session.timeout.ms": 600_000}
    admin = own_kafka.start().admin()
    admin.create_topics([NewTopic("logs", 1, 1)])["logs"].result(TIMEOUT)
    own_kafka.committed("any", "logs")  # puts the groups' offsets on the first node too
    with own_kafka.another_node(tmp_path / "second", 2) as second:
        admin.create_topics([NewTopic("elsewhere", 1, replica_assignment=[[2]])])["elsewhere"].result(TIMEOUT)
        second.produce("elsewhere", ["cache warmed"])
        with DaemonProcess(own_kafka.address, ["logs", "elsewhere"], tmp_path).patched(NOTE_SILENCES) as daemon:
            daemon.wait_for_events(1)
            second.kill()
            before = daemon.log.count("answered")
            with Load(own_kafka, "logs", per_second=100) as load:
                daemon.wait_for_log(f"cannot reach the broker at {second.address}")
                daemon.wait_for(lambda: daemon.log.count("answered") > before + 10, "ten more answers")
            daemon.wait_for_events(1 + load.produced)
            assert daemon.log.count("silence") <= 2, daemon.log
            assert own_kafka.address not in daemon.log
            assert "security.protocol" not in daemon.log

"""Records that take very long to mine."""

from contextlib import ExitStack

from tests.support.brokers import unique_name
from tests.support.daemon import DaemonProcess

SLOW_STAGE = """
    import logging, time, logsim.daemon.loop
    from logsim.mining.miner import MessageMiner
    logsim.daemon.loop.STALLED_AFTER, learn, mined = 10, MessageMiner.learn, 0
    def slowly(miner, batch, now):
        global mined
        time.sleep({seconds} * len(batch))
        if (mined := mined + len(batch)) // 100 > (mined - len(batch)) // 100:
            logging.warning("mined %d hundred", mined // 100)
        return learn(miner, batch, now)
    MessageMiner.learn = slowly
"""


def record_of(lines: int) -> str:
    return "".join(f'{{"msg":"e{n % 10}"}}\n' for n in range(lines))


def test_a_slow_batch_is_counted_as_it_goes_and_a_slow_record_does_not_hold_up_a_stop(full_broker, tmp_path):
    topic = full_broker.create_topic(partitions=1, config={"max.message.bytes": str(4 << 20)})
    full_broker.produce(topic, [record_of(150)] * 3 + [record_of(100_000)] + [record_of(150)] * 246)
    with DaemonProcess(full_broker.address, topic, tmp_path).patched(SLOW_STAGE.format(seconds=0.005)) as daemon:
        daemon.wait_for_events(450)
        daemon.wait_for_log("mined 10 hundred")
        assert (daemon.status("/healthz"), daemon.value("logsim_events_total")) == (200, 450)
        assert daemon.stop() == 0
        assert full_broker.committed(daemon.group, topic) == 3
        daemon.patched("").start().wait_for_events(100_000 + 249 * 150)


def test_replicas_keep_their_partitions_through_records_that_outlast_the_poll_interval(full_broker, tmp_path):
    topic, group = full_broker.create_topic(partitions=2), unique_name()
    impatient = ("-X", "session.timeout.ms=3000", "-X", "max.poll.interval.ms=3000")
    replicas = [DaemonProcess(full_broker.address, topic, tmp_path / name, group, impatient) for name in "ab"]
    with ExitStack() as running:
        for replica in replicas:
            running.enter_context(replica.patched(SLOW_STAGE.format(seconds=0.02)))
        for replica in replicas:
            replica.wait_for(lambda r=replica: r.partitions() == 1, "its share")
        full_broker.produce(topic, [record_of(250)] * 2 + [record_of(1)] * 100)
        for replica in replicas:
            replica.wait_for_events(300)
            assert "took away" not in replica.log

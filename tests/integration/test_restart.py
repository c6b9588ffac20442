"""What a daemon has learned is still there after a restart."""

from logsim import Miner
from tests.support.daemon import STATIC_MEMBER, DaemonProcess
from tests.support.state import NAMES

FIRST_SEEN = "logsim_template_first_seen_timestamp_seconds"


def test_evidence_toward_widening_survives_a_crash(broker, tmp_path):
    lines = [f"the nightly sweep went through {name} and found nothing to mend" for name in NAMES]
    miner = Miner()
    # Widening takes this many values, and so cannot happen on either side of the crash alone.
    needed = next(count for count, line in enumerate(lines, 1) if "<*>" in miner.learn(line).template)
    topic = broker.create_topic()
    broker.produce(topic, lines[: needed - 1], partition=0)
    with DaemonProcess(broker.address, topic, tmp_path, args=STATIC_MEMBER) as daemon:
        daemon.wait_for_events(needed - 1)
        narrow = daemon.templates()
        first_seen = daemon.value(FIRST_SEEN, template_id=narrow[lines[0]])
        daemon.kill()
        broker.produce(topic, [lines[needed - 1]])
        daemon.start().wait_for_events(needed)
        wide = daemon.templates()["the nightly sweep went through <*> and found nothing to mend"]
        assert daemon.value(FIRST_SEEN, template_id=wide) == first_seen
        assert daemon.stored("SELECT template_id, events FROM counts") == [(wide, needed)]


def test_a_change_of_masks_makes_nothing_new(broker, tmp_path):
    topic = broker.create_topic()
    broker.produce(topic, ["coupon SPRING applied to the basket"])
    with DaemonProcess(broker.address, topic, tmp_path) as daemon:
        daemon.wait_for_events(1)
        first_seen = daemon.value(FIRST_SEEN)
        daemon.stop()
        broker.produce(topic, ["coupon AUTUMN applied to the basket", "basket abandoned"])
        daemon.config = {"mining": {"masks": {"COUPON": "SPRING|AUTUMN"}}}
        daemon.start().wait_for_events(3)
        ids = daemon.templates()
        assert daemon.value(FIRST_SEEN, template_id=ids["coupon <COUPON> applied to the basket"]) == first_seen
        assert daemon.value(FIRST_SEEN, template_id=ids["basket abandoned"]) > first_seen

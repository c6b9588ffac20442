from tests.support.daemon import DaemonProcess
from tests.support.storm import TRACE, storm_topic

RECORDS = 24_000


def test_a_backlog_that_compresses_well_is_never_unpacked_at_once(full_broker, tmp_path):
    topic = storm_topic(full_broker, RECORDS)
    full_broker.produce(topic, ["a record larger than a whole fetch " * 25_000])
    with DaemonProcess(full_broker.address, topic, tmp_path) as daemon:
        daemon.wait_for_events(RECORDS + 1)
        assert daemon.peak_bytes() < 0.75 * RECORDS * len(TRACE)

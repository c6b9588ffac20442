"""A daemon with cores to spare decodes a backlog on threads."""

import json

from tests.support.daemon import DaemonProcess

RECORDS = 600_000
WITH_FIVE_CORES = "import logsim.daemon.loop; logsim.daemon.loop.usable_cores = lambda: 5"
STOPS_AT_THE_FIFTH_DRAFT = """
import itertools, signal
from logsim.reading.threads import Draft
adopt, adopted = Draft.adopt, itertools.count(1)
Draft.adopt = lambda *given: (next(adopted) == 5 and signal.raise_signal(signal.SIGTERM)) or adopt(*given)
"""


def test_a_stop_while_threads_are_ahead_loses_and_repeats_nothing(full_broker, tmp_path):
    topic = full_broker.create_topic(partitions=2)
    records = (
        json.dumps({"service": f"oven-{number % 3}", "level": "info", "msg": f"tray {number} is baked"})
        for number in range(RECORDS)
    )
    full_broker.produce(topic, list(records))
    daemon = DaemonProcess(full_broker.address, topic, tmp_path)
    assert daemon.patched(WITH_FIVE_CORES + STOPS_AT_THE_FIFTH_DRAFT).start(wait=False).wait_for_exit() == 0
    assert 0 < daemon.stored_events() < RECORDS
    with daemon.patched(WITH_FIVE_CORES):
        daemon.wait_for_events(RECORDS)
        listed = json.loads(daemon.get("/api/templates"))["templates"]
        assert [template["services"] for template in listed] == [{f"oven-{n}": RECORDS // 3 for n in range(3)}]

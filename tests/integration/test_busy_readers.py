"""Queries that always overlap must not make the state's log grow without end."""

from collections import deque
from contextlib import ExitStack
from itertools import pairwise

from logsim.state.database import FILE_NAME, querying
from tests.support.brokers import Load
from tests.support.daemon import DaemonProcess

LIMIT = 300_000


def test_the_log_is_emptied_between_queries_and_the_counts_stay_exact(broker, tmp_path):
    topic, log, readers, sizes = broker.create_topic(), tmp_path / f"{FILE_NAME}-wal", deque(), [0]

    def has_shrunk_twice():
        readers.append(reader := ExitStack())
        reader.enter_context(querying(tmp_path)).execute("SELECT * FROM meta").fetchall()
        if len(readers) > 4:
            readers.popleft().close()
        sizes.append(log.stat().st_size)
        return sum(later < earlier for earlier, later in pairwise(sizes)) >= 2

    daemon = DaemonProcess(broker.address, topic, tmp_path, config={"state": {"checkpoint_interval": 0.05}})
    with daemon.patched(f"from logsim.state import state_file; state_file.MAX_LOG_BYTES = {LIMIT}"):
        with Load(broker, topic) as load:
            daemon.wait_for(has_shrunk_twice, "its log to be emptied")
        for reader in readers:
            reader.close()
        daemon.wait_for_events(load.produced)
    assert "a long query" not in daemon.log
    assert max(sizes) < 10 * LIMIT  # the checkpoint after a pause holds all that came meanwhile, which can pass it

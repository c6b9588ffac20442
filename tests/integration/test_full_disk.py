import resource

from tests.support import require
from tests.support.brokers import Load
from tests.support.daemon import DaemonProcess


def test_with_a_full_disk_it_ends_having_committed_nothing_that_is_not_stored(broker, tmp_path):
    prlimit = require(getattr(resource, "prlimit", None), "needs Linux, to limit the size of another process's files")
    topic = broker.create_topic()
    with DaemonProcess(broker.address, topic, tmp_path) as daemon:
        with Load(broker, topic) as load:
            daemon.wait_for(lambda: daemon.value("logsim_events_total"))
            # A little room, so that the write that fails is a partial one.
            room = (tmp_path / "state.db-wal").stat().st_size + 10_000
            prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (room, room))
            assert daemon.wait_for_exit() == 2
        assert "cannot write to" in daemon.log
        assert "Traceback" not in daemon.log
        assert broker.committed(daemon.group, topic) <= daemon.stored_events() + daemon.pending_events() < load.produced
        daemon.start().wait_for_events(load.produced)

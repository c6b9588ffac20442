import socket
from contextlib import ExitStack

import pytest

from logsim.web.http import MAX_CONNECTIONS
from tests.support.daemon import DaemonProcess


@pytest.mark.parametrize("idle", [300, MAX_CONNECTIONS + 200])
def test_idle_connections_block_neither_metrics_nor_health(broker, tmp_path, idle):
    with DaemonProcess(broker.address, broker.create_topic(), tmp_path) as daemon, ExitStack() as connections:
        host, port = daemon.address.split(":")
        for number in range(idle):
            connection = connections.enter_context(socket.create_connection((host, int(port))))
            if number % 2:
                connection.sendall(b"GET /metr")
        assert (daemon.status("/metrics"), daemon.status("/healthz")) == (200, 200)

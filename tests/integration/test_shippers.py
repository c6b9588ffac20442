"""Real shippers write to the broker, with the snippets in docs/inputs.md."""

import re
import shlex
import socket
import subprocess
from collections import Counter
from contextlib import contextmanager

from logsim.reading.traces import FRAME_MESSAGE
from tests.support import ROOT, require, require_tool
from tests.support.daemon import NO_HOLD, DaemonProcess
from tests.support.trace_log import EVENTS, LOG
from tests.support.waiting import wait_until


def snippet(shipper, broker, topic):
    page = (ROOT / "docs" / "inputs.md").read_text()
    text = re.search(rf"\n### {shipper}\n.*?```\w*\n(.*?)```", page, re.DOTALL)[1]
    return re.sub(r"\blogs\b", topic, text.replace("localhost:9092", broker.address))


def series(daemon, events):
    """Events by (template, level, service), once the series add up."""

    def exported():
        texts = {template_id: text for text, template_id in daemon.templates().items()}
        found = Counter()
        for sample in daemon.metrics():
            if sample.name == "logsim_template_events_total":
                labels = sample.labels
                found[texts.get(labels["template_id"]), labels["level"], labels["service"]] += int(sample.value)
        return found.total() == events and +found

    daemon.wait_for_events(events)
    return daemon.wait_for(exported, "every event to be in a series")


def daemon_on(broker, topic, folder):
    return DaemonProcess(broker.address, topic, folder / "state", config=NO_HOLD)


@contextmanager
def rsyslog(output, folder):
    """An rsyslog that reads only a socket of its own and the logs in `folder`. Yields a function that logs to it."""
    path, output = folder / "log", output.replace("/var/log/app", str(folder))
    command = [require_tool("rsyslogd"), "-n", "-i", "NONE", "-f", folder / "rsyslog.conf"]
    (folder / "rsyslog.conf").write_text('module(load="omkafka")\naction(type="omfile" file="/dev/null")\n')
    has_kafka = subprocess.run([*command, "-N1"], capture_output=True).returncode == 0
    require(has_kafka, "needs rsyslog-kafka, and an rsyslogd that may read temporary files")
    (folder / "rsyslog.conf").write_text(
        f'global(workDirectory="{folder}" processInternalMessages="on" internalmsg.severity="err")\n'
        f'module(load="imuxsock" SysSock.Use="off")\ninput(type="imuxsock" Socket="{path}")\n{output}'
    )
    with subprocess.Popen(command) as process, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as client:
        try:
            wait_until(path.exists, what="rsyslog's socket")
            yield lambda line: client.sendto(line.encode(), str(path))
        finally:
            process.kill()


def test_rsyslog(broker, tmp_path_factory):
    topic, folder = broker.create_topic(), tmp_path_factory.mktemp("syslog")  # short, for the socket's sake
    with rsyslog(snippet("rsyslog", broker, topic), folder) as log, daemon_on(broker, topic, folder) as daemon:
        for tray in range(20):
            log(f"<30>Mar  9 11:20:45 oven[41]: tray {tray} baked in {tray + 9}s")
        log("<28>Mar  9 11:20:46 oven[41]: \x1b[33mdoor is open\x1b[0m")
        log("<27>Mar  9 11:20:47 till: sale lost\njava.io.IOException: jam\n\tat shop.Till.ring(Till.java:3)")
        log('<30>Mar  9 11:20:48 till[7]: {"level": "warn", "msg": "login with password=marzipan"}')
        log("<30>Mar  9 11:20:49 till[7]: 订单42已付款")
        assert series(daemon, 24) == {
            ("tray <NUM> baked in <TIME>", "info", "oven"): 20,
            ("door is open", "warn", "oven"): 1,
            ("sale lost | cause: java.io.IOException: jam", "error", "till"): 1,
            ("login with password=<SECRET>", "warn", "till"): 1,
            ("订单<NUM>已付款", "info", "till"): 1,
        }


def test_rsyslog_follows_a_file_and_joins_its_traces(broker, tmp_path_factory):
    topic, folder = broker.create_topic(), tmp_path_factory.mktemp("syslog")
    with rsyslog(snippet("rsyslog", broker, topic), folder), daemon_on(broker, topic, folder) as daemon:
        (folder / "app.log").write_text(LOG)
        found = series(daemon, len(EVENTS))
    causes = Counter(text.partition(" | cause: ")[2].partition(":")[0] or None for text, _, _ in found.elements())
    assert causes == Counter(EVENTS.values())
    assert {("oven lit", "info", "app"), ("bake failed | cause: KeyError: 'rye'", "error", "app")} <= set(found)


def test_kcat(broker, tmp_path):
    require_tool("kcat")
    topic = broker.create_topic()
    lines = [
        *(b"2027-03-09 11:20:45 INFO tray %d loaded\r" % tray for tray in range(10)),
        b'{"log":"level=error msg=\\"bake failed\\" err=\\"no gas\\"\\n","kubernetes":{"container_name":"oven"}}',
        b"\tat shop.Till.ring(Till.java:3)",
        b"\tat shop.Shop.open(Shop.java:9)",
        b'{"msg":"half \\ud83d pair"}',
        bytes(range(11, 256)),
    ]
    (tmp_path / "app.log").write_bytes(b"\n".join(lines) + b"\n")
    subprocess.run(shlex.split(snippet("kcat", broker, topic)), cwd=tmp_path, check=True, timeout=60)
    with daemon_on(broker, topic, tmp_path) as daemon:
        assert series(daemon, 14) == {
            ("tray <NUM> loaded", "info", topic): 10,
            ("bake failed | error: no gas", "error", "oven"): 1,
            (FRAME_MESSAGE, "unknown", topic): 2,
            ("half \ufffd pair", "unknown", topic): 1,
        }
        assert daemon.wait_for(lambda: daemon.value("logsim_skipped_total", reason="binary")) == 1

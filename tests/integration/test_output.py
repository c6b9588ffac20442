"""The output topic on a real broker. What goes into it is tested in tests/unit/test_output.py."""

import json
import random
import signal
import subprocess
import time

from tests.support import require_tool
from tests.support.brokers import TIMEOUT, unique_name
from tests.support.daemon import STATIC_MEMBER, DaemonProcess


def header(record, name: str) -> str:
    return dict(record.headers())[f"logsim.{name}"].decode()


def notices(daemon: DaemonProcess, kind: str) -> list[str]:
    return [each["text"] for each in json.loads(daemon.get("/api/overview"))["notices"] if each["kind"] == kind]


def source(record) -> str:
    return f"{record.topic()}:{record.partition()}:{record.offset()}"


def contents(record) -> tuple:
    own = [pair for pair in record.headers() or () if not pair[0].startswith("logsim.")]
    return record.partition(), record.key(), record.value(), own, record.timestamp()


def test_records_go_on_unchanged_but_for_one_that_is_too_large(full_broker, tmp_path):
    topic, output = full_broker.create_topic(), full_broker.create_topic(config={"max.message.bytes": "20000"})
    chance, then = random.Random(0), int(time.time() * 1000) - 50_000
    headers = [("trace", b"\xff\x00"), ("trace", b"again"), ("none", None)]
    records = [
        {"value": f"WARN order {chance.randbytes(40).hex()} is late", "key": f"k{n % 4}", "timestamp": then + n}
        | ({"headers": headers} if n % 3 else {})
        for n in range(4000)
    ]
    records[2001] = large = chance.randbytes(30_000).hex().encode()
    full_broker.produce(topic, [*records, None, b"", b"\0\1\2\3" * 50])
    with DaemonProcess(full_broker.address, topic, tmp_path, config={"output": {"topic": output}}) as daemon:
        daemon.wait_for(lambda: daemon.value("logsim_records_total") == 4003, "every record")
        assert daemon.value("logsim_output_records_total", outcome="written") == 4002
        assert daemon.value("logsim_output_records_total", outcome="too_large") == 1
        assert daemon.value("logsim_output_bytes_total", outcome="too_large") == len(large)
        late = daemon.templates()["order <HEX> is late"]
        assert f"too large for the output topic {output}: {topic}:1:500 has" in daemon.log
    written = list(full_broker.records(output))
    expected = {source(record): contents(record) for record in full_broker.records(topic) if record.value() != large}
    assert len(written) == len(expected)
    assert {header(record, "source"): contents(record) for record in written} == expected
    labels = {tuple(header(r, name) for name in ("template_id", "level", "service")) for r in written if r.key()}
    assert labels == {(late, "warn", topic)}


def test_reading_waits_for_a_missing_topic_and_a_kill_loses_nothing(full_broker, tmp_path):
    topic, output = full_broker.create_topic(), unique_name()
    line, records = "INFO cache warmed " + "and so on " * 2000, 12_000
    full_broker.produce(topic, [line] * records, properties={"compression.type": "lz4", "batch.size": 200_000})
    config = {"output": {"topic": output}}
    with DaemonProcess(full_broker.address, topic, tmp_path, args=STATIC_MEMBER, config=config) as daemon:
        daemon.wait_for_log(f"reading waits for the output topic {output}: the topic {output} does not exist")
        assert daemon.value("logsim_output_delay_seconds") > 0
        (notice,) = daemon.wait_for(lambda: notices(daemon, "not_reading"), "the page to say why")
        assert f"reading waits for the output topic {output}" in notice
        assert daemon.peak_bytes() < records * len(line)
        assert (daemon.status("/healthz"), daemon.status("/readyz")) == (200, 200)
        daemon.kill()
        assert daemon.stored_events() + daemon.pending_events() + full_broker.committed(daemon.group, topic) == 0
        daemon.start().wait_for(lambda: "output topic" in str(notices(daemon, "not_reading")), "it to stall again")
        full_broker.create_topic(name=output)
        daemon.wait_for_events(records)
        assert f"the output topic {output} takes records again" in daemon.log
        assert not notices(daemon, "not_reading")
        assert len({header(record, "source") for record in full_broker.records(output)}) == records

        # It is made again with fewer partitions.
        full_broker.delete_topic(output)
        full_broker.produce(topic, ["in the meantime"] * 40)
        daemon.wait_for(lambda: daemon.value("logsim_output_delay_seconds") > 1, "it to wait")
        assert daemon.value("logsim_events_total") == records
        full_broker.create_topic(1, name=output)
        daemon.wait_for_events(records + 40)
        assert len({header(record, "source") for record in full_broker.records(output)}) == 40


def test_thinned_events_add_up_after_a_stop_and_a_pattern_leaves_out_the_output(full_broker, tmp_path):
    topic = full_broker.create_topic()
    output = full_broker.create_topic(name=f"{topic}-thin", config={"message.timestamp.after.max.ms": "1000"})
    then = int(time.time() // 60 - 1) * 60_000
    lines = [f"INFO mailed user{n}@example.com" if n % 100 else f"ERROR card {n} declined" for n in range(3000)]
    ahead = {"value": "ERROR card 0 declined", "timestamp": then + 600_000}
    full_broker.produce(topic, [*({"value": line, "timestamp": then} for line in lines), ahead])
    config = {"output": {"topic": output, "format": "event", "keep_per_minute": 5}}
    with DaemonProcess(full_broker.address, f"^{topic}", tmp_path, config=config) as daemon:
        daemon.wait_for_events(3001)
        assert daemon.stop() == 0
        assert f"reading {topic}[0, 1, 2, 3]\n" in daemon.log
    weights = {"info": [], "error": []}
    for record in full_broker.records(output):
        event = json.loads(record.value())
        assert event["message"] == "mailed <EMAIL>" or event["level"] == "error"
        weights[event["level"]].append(int(header(record, "weight")))
    assert weights["error"] == [1] * 31
    assert (sum(weights["info"]), len(weights["info"]) < 100) == (2970, True)


def test_no_event_stays_held_back_once_a_new_secret_is_known(full_broker, tmp_path):
    topic, output = full_broker.create_topic(1), full_broker.create_topic(1)
    full_broker.produce(
        topic, [{"value": "INFO the door opens with marzipan", "timestamp": int(time.time() * 1000)}] * 5
    )
    config = {"output": {"topic": output, "format": "event", "keep_per_minute": 1}}
    daemon = DaemonProcess(full_broker.address, topic, tmp_path, config=config)

    def weights() -> list[str]:
        return [header(record, "weight") for record in full_broker.records(output)]

    with daemon.patched("from logsim.daemon.output import sampler; sampler.FIRST_WAIT = 3600"):
        daemon.wait_for_events(5)
        assert weights() == ["1"]
        file = tmp_path / "logsim.yaml"
        file.write_text(json.dumps(json.loads(file.read_text()) | {"mining": {"secrets": ["marzipan"]}}))
        daemon.process.send_signal(signal.SIGHUP)
        daemon.wait_for(lambda: weights() == ["1", "4"], "the held event to leave")


def test_a_header_that_the_client_cannot_read_stops_nothing(broker, tmp_path):
    topic, output = broker.create_topic(), broker.create_topic()
    command = [require_tool("kcat"), "-P", "-b", broker.address, "-t", topic, "-H", b"\xff=1", "-H", "ü=1"]
    subprocess.run(command, input=b"cache warmed", check=True, timeout=TIMEOUT)
    with DaemonProcess(broker.address, topic, tmp_path, config={"output": {"topic": output}}) as daemon:
        daemon.wait_for_events(1)
        assert daemon.value("logsim_altered_total", reason="header_lost") == 1
    assert [contents(record)[2:4] for record in broker.records(output)] == [(b"cache warmed", [("ü", b"1")])]

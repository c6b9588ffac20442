"""A running daemon takes new rules, under load and without leaving its group."""

import json
import signal
import time

from tests.integration.test_sharing import COMPACTED, publish, record_of, replica, texts_in
from tests.support.brokers import Load
from tests.support.daemon import NO_HOLD

LEAK, MASKED = "the door opens with marzipan", "the door opens with <SECRET>"


def test_rules_change_under_load(full_broker, tmp_path):
    topic, shared = full_broker.create_topic(partitions=1), full_broker.create_topic(1, COMPACTED)
    publish(full_broker, shared, record_of("the gate opens with nougat", time.time()))
    full_broker.produce(topic, [LEAK] * 3)
    config = NO_HOLD | {"http": {"examples": True}}
    with replica(full_broker, topic, shared, tmp_path, config=config) as daemon:
        file = tmp_path / "logsim.yaml"
        settings = json.loads(file.read_text())
        with Load(full_broker, topic) as load:
            daemon.wait_for(lambda: len(texts_in(full_broker, shared)) == 4, "the templates to be shared")
            assert "marzipan" in daemon.get("/metrics")

            file.write_text(json.dumps(settings | {"mining": {"pinned": {"order": "order <NUM:number> <*:_>"}}}))
            daemon.wait_for(lambda: daemon.value("logsim_pinned_number_count", name="order"), "the file to be read")

            file.write_text("mining: [")
            daemon.process.send_signal(signal.SIGHUP)
            daemon.wait_for(lambda: not daemon.value("logsim_config_last_reload_successful"), "the fault to show")
            measured = daemon.value("logsim_pinned_number_count")
            daemon.wait_for(lambda: daemon.value("logsim_pinned_number_count") > measured, "the old rules to go on")

            mining = {"pinned": {"order": "order <NUM:number> <*:_>"}, "secrets": [r"opens with (\w+)"], "capacity": 9}
            file.write_text(json.dumps(settings | {"mining": mining}))
            daemon.process.send_signal(signal.SIGHUP)
            daemon.wait_for(lambda: MASKED in daemon.templates(), "the secret to be masked")
            daemon.wait_for(
                lambda: {text for text in texts_in(full_broker, shared) if "opens" in text} == {MASKED},
                "the leaks to be withdrawn",
            )
        daemon.wait_for_events(load.produced + 3)

        examples = daemon.get(f"/api/templates/{daemon.templates()[MASKED]}/examples")
        assert "opens with" in examples
        assert "marzipan" not in examples + daemon.get("/metrics") + daemon.log
        assert not any(b"marzipan" in path.read_bytes() for path in tmp_path.glob("state.db*"))
        by_name = "SELECT coalesce(name, text), events FROM counts JOIN templates ON id = template_id"
        errors = load.produced // 4
        assert dict(daemon.stored(by_name)) == {
            MASKED: 3,
            "order": load.produced - errors,
            "card <NUM> declined": errors,
        }
        assert daemon.value("logsim_config_last_reload_successful") == 1
        assert daemon.value("logsim_config_restart_needed", key="mining.capacity") == 1
        assert "a restart is needed for the changes to mining.capacity" in daemon.log
        assert "removed the texts of 2 templates that showed what mining.secrets now matches" in daemon.log
        assert daemon.log.count(f"reading {topic}") == 1

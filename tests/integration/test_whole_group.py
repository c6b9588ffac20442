"""Three replicas on a real Kafka. Each answers for all, and names one that has been killed."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack

from logsim.kernel.mining import template_id
from logsim.query.remote import Server
from tests.support.brokers import unique_name
from tests.support.daemon import NO_HOLD, DaemonProcess

TOKEN = "made-up-token-for-tests"
RARE = "Ledger is locked"
EVENTS = 3000


def api(replica, path):
    return Server(replica.url, TOKEN).get(path, 60)


def logsim(*arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("LOGSIM_")}
    command = [sys.executable, "-m", "logsim", *map(str, arguments), "--output", "json"]
    done = subprocess.run(command, capture_output=True, text=True, env=env | {"LOGSIM_HTTP_TOKEN": TOKEN})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def total_of(listing):
    return sum(template["count"] for template in listing["templates"])


def test_each_replica_gives_the_exact_total_and_names_one_that_is_killed(full_broker, tmp_path):
    topic, group = full_broker.create_topic(partitions=6), unique_name()
    replicas = [DaemonProcess(full_broker.address, topic, tmp_path / name, group) for name in "abc"]
    with ExitStack() as running:
        for replica in replicas:
            replica.config = NO_HOLD | {"http": {"peers": [each.address for each in replicas], "examples": True}}
            replica.env = {"LOGSIM_HTTP_TOKEN": TOKEN}
            running.callback(replica.start(wait=False).kill)
        for replica in replicas:
            replica.wait_for(lambda replica=replica: replica.status("/readyz") == 200, "it to join")
        replicas[0].wait_for(lambda: [each.partitions() for each in replicas] == [2, 2, 2], "an even split")
        for partition in range(6):
            lines = [f"INFO Order {n} placed" for n in range(EVENTS // 6)] + [f"ERROR {RARE}"] * (partition == 0)
            full_broker.produce(topic, lines, partition=partition)
        replicas[0].wait_for(lambda: sum(each.value("logsim_events_total") for each in replicas) == EVENTS + 1)

        for replica in replicas:
            assert replica.status("/api/overview") == 401
            overview = api(replica, "overview?since=1h")
            assert (overview["events"], overview["notices"], len(overview["replicas"])) == (EVENTS + 1, [], 3)
            assert total_of(logsim("templates", "--url", replica.url)[0]) == EVENTS + 1
        victim, *others = sorted(replicas, key=lambda replica: RARE not in replica.templates())
        shown, _ = logsim("show", template_id(RARE)[:6], "--url", others[0].url)
        assert (shown["count"], [example["text"] for example in shown["examples"]]) == (1, [f"ERROR {RARE}"])
        alone, said = logsim("templates", "--state", others[0].folder)
        assert (total_of(alone), "one of several, and reads 2 of 6 partitions" in said) == (EVENTS // 3, True)

        victim.kill()
        for replica in others:
            overview = api(replica, "overview")
            assert [each["address"] for each in overview["replicas"] if not each["answers"]] == [victim.address]
            listing, said = logsim("templates", "--url", replica.url)
            assert (overview["events"], total_of(listing), victim.address in said) == (2000, 2000, True)
        assert not any(TOKEN in replica.log for replica in replicas)

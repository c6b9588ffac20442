"""Three members' real checkpointers and states, against a made-up group that loses commits, answers and members."""

import random
import sqlite3
from concurrent.futures import Future
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, TopicPartition

from logsim.config.kafka import KafkaSettings
from logsim.daemon.kafka import checkpointer, commits, watch
from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.confirmations import Confirmations
from logsim.daemon.kafka.topics import commits_in
from logsim.mining.slicing import TimeSlicer
from logsim.query.peers import Peers
from logsim.state.database import writing
from logsim.state.store import Position
from tests.support.books import Books

PARTITIONS = [("a", 0), ("b", 0)]


class Cluster:
    """Stands in for `Topics`, and for a consumer's question about commits."""

    def __init__(self) -> None:
        self.renewals = 0
        self.commits = {partition: TopicPartition(*partition) for partition in PARTITIONS}
        self.owners: dict[tuple[str, int], Member] = {}

    def committed(self, places, timeout):
        return [self.commits[place.topic, place.partition] for place in places]

    def in_background(self, question, *arguments):
        (answer := Future()).set_result(question(*arguments))
        return answer

    def ask_commits(self, partitions):
        return self.in_background(commits_in, self, partitions)

    def ping_if_quiet(self):
        pass

    def ids(self, topics):
        return dict.fromkeys(topics, "id")

    def cluster_id(self, _):
        return "cluster"

    def watermarks(self, partitions):
        return dict.fromkeys(partitions, (0, 10**9))

    def serve_events(self):
        pass


class Member:
    """Making another on the same connection is a restart."""

    def __init__(self, cluster: Cluster, connection: sqlite3.Connection) -> None:
        self.cluster, self.connection, self.books = cluster, connection, Books(connection, 0)
        self.reading: set[tuple[str, int]] = set()  # as it believes
        self.sent: list[TopicPartition] = []
        slicer = TimeSlicer(self.books.pipeline, print)
        self.checkpointer = checkpointer.Checkpointer(
            Clients(KafkaSettings()), cluster, Peers((), None), self.books.ledger, slicer, 0
        )
        self.checkpointer.member.consumer = SimpleNamespace(
            committed=cluster.committed, commit=lambda offsets, asynchronous: self.sent.extend(offsets)
        )

    def deliver(self, arrives: bool, answered: bool) -> None:
        places, self.sent = self.sent, []
        taken = arrives and all(self.cluster.owners.get((place.topic, 0)) is self for place in places)
        if taken:
            self.cluster.commits |= {(place.topic, 0): place for place in places}
        if places:
            self.checkpointer.on_commit_answer(
                None if taken and answered else KafkaError(KafkaError._TIMED_OUT), places
            )

    def take(self, partition) -> None:
        self.give_up({p for p in self.reading if self.cluster.owners[p] is not self}, lost=True)
        self.deliver(True, True)  # librdkafka finishes its commits before it joins again
        if partition not in self.reading:
            self.cluster.owners[partition] = self
            self.reading.add(partition)
            assert self.checkpointer.take([partition]) == {partition: self.books.ledger.reached(partition)}

    def give_up(self, partitions, lost: bool) -> None:
        self.reading -= partitions
        self.checkpointer.release(partitions, lost)

    def read(self, partition, records: int) -> None:
        """Each offset's line has its own service, so the state shows how often it was counted."""
        start = self.books.ledger.reached(partition)
        lines = [f'{{"service": "{partition[0]}{n}", "msg": "hello"}}' for n in range(start, start + records)]
        self.books.count(lines, 0, partition[0])


@pytest.mark.parametrize("seed", range(12))
def test_every_record_is_counted_exactly_once(tmp_path, monkeypatch, seed):
    def member(*_):
        reading = {"next_offsets": {}, "paused": set(), "known_end": lambda _: 0}
        return SimpleNamespace(joined=True, subscribed=(), rejoin_at=float("inf"), **reading)

    monkeypatch.setattr(checkpointer, "GroupMember", member)
    for module, name in ((checkpointer, "LONGEST_GAP"), (commits, "RETRY_AFTER"), (watch, "ASK_EVERY")):
        monkeypatch.setattr(module, name, 0)
    chance, cluster = random.Random(seed), Cluster()
    with ExitStack() as stack:
        connections = [stack.enter_context(writing(tmp_path / name)) for name in "xyz"]
        for connection in connections:
            connection.execute("PRAGMA synchronous = OFF")
        members = [Member(cluster, connection) for connection in connections]
        for _ in range(400):
            one, partition = members[number := chance.randrange(3)], chance.choice(PARTITIONS)
            match chance.choices(["read", "turn", "deliver", "take", "revoke", "kill"], [10, 10, 8, 3, 1, 1])[0]:
                case "read" if partition in one.reading:
                    one.read(partition, chance.randint(1, 3))
                case "turn":
                    one.checkpointer.turn()
                case "deliver":
                    one.deliver(chance.random() < 0.8, chance.random() < 0.7)
                case "take":  # whoever had it is fenced, and may not know
                    one.take(partition)
                case "revoke":
                    one.give_up({partition}, lost=False)
                case "kill":
                    one.deliver(chance.random() < 0.5, False)
                    members[number] = Member(cluster, one.connection)
        last = members[0]
        for one in members:
            one.give_up(set(one.reading), lost=True)
            one.deliver(True, True)
        for partition in PARTITIONS:
            last.take(partition)
            last.read(partition, 1)
        for one in members * 6:
            one.checkpointer.turn()
            one.deliver(True, True)
        assert not any(one.books.ledger.pending for one in members)
        counted = [
            row for connection in connections for row in connection.execute("SELECT service, events FROM counts")
        ]
    expected = [(f"{topic}{n}", 1) for topic, _ in PARTITIONS for n in range(cluster.commits[topic, 0].offset)]
    assert len(expected) > 10
    assert sorted(counted) == sorted(expected)


@pytest.mark.parametrize(
    ("stalled", "new_end", "confirmed"),
    [(False, 5, 20), (False, 15, 10), (False, None, 10), (True, 5, None)],
    ids=["too short to have given them", "long enough", "of unknown length", "another may have read them"],
)
def test_pending_records_of_a_topic_that_was_made_again(tmp_path, stalled, new_end, confirmed):
    partition = ("logs", 0)
    with writing(tmp_path) as connection:
        books = Books(connection, 0)
        books.ledger.place({partition: Position(0, "cluster", "old")})
        confirmations = Confirmations(books.ledger, lambda: 0)
        confirmations.on_taken(partition)
        for _ in range(2):
            books.count(["cache warmed"] * 10, 0)
            books.ledger.store(0)
        confirmations.on_topic_unchanged(partition, 10)
        if stalled:
            confirmations.on_stall()
        confirmations.on_released([partition])
        confirmations.on_topic_replaced(partition, new_end)
        assert (confirmations.due().get(partition), books.ledger.stored(partition)) == (confirmed, confirmed or 0)
        assert books.ledger.counters.local["lost", ""] == 20 - (confirmed or 0)

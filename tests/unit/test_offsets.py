import pytest
from confluent_kafka import TopicPartition

from logsim.daemon.kafka.offsets import Commit, resume_offset
from logsim.state.store import Position

STORED = Position(100, "cluster", "topic")
OWN, ANOTHER = "logsim me topic", "logsim another topic me:80"


def commit(offset: int, metadata: str) -> Commit:
    return Commit.at(TopicPartition("logs", 0, offset, metadata))


CASES = {
    "a new group": (None, None, None),
    "no commit, as when the group's offsets have expired": (STORED, None, 100),
    "a crash between checkpoint and commit": (STORED, commit(80, OWN), 100),
    "a state restored from a backup": (STORED, commit(150, OWN), 100),
    "another member went on": (STORED, commit(150, ANOTHER), 150),
    "an operator went back": (STORED, commit(5, ""), 5),
    "another program's metadata": (STORED, commit(5, "logsim me"), 5),
    "a new state in an old group": (None, commit(150, ANOTHER), 150),
    "a recreated topic": (STORED._replace(topic_id="old"), None, None),
    "a late commit for the old topic": (STORED._replace(topic_id="old"), commit(100, "logsim me old"), None),
    "a recreated topic that another has begun": (STORED._replace(topic_id="old"), commit(7, ANOTHER), 7),
    "another cluster": (STORED._replace(cluster_id="old"), None, None),
    "stored when the broker gave no ids": (Position(100, "", ""), commit(80, "logsim me "), 100),
}


@pytest.mark.parametrize("case", CASES)
def test_where_reading_resumes(case):
    stored, found, expected = CASES[case]
    assert resume_offset("me", stored, found, "cluster", "topic") == expected


def test_a_broker_that_gives_no_ids_keeps_the_stored_offset():
    assert resume_offset("me", STORED, commit(80, OWN), "", "") == 100


def test_handovers_outlive_later_owners_and_fit_in_a_commit():
    states, latest = [f"{number:012x}{'f' * 20}" for number in range(200)], Commit(0)
    for number, state in enumerate(states):
        written = Commit(2**62 + number, state, "A" * 22, latest.handovers_for(state))
        latest = commit(written.offset, written.metadata)
        assert latest == written
        assert len(written.metadata) <= 4096
    assert [latest.reached_by(states[number]) for number in (199, 140, 100)] == [2**62 + 199, 2**62 + 140, None]

"""Commits that Kafka refuses or does not answer."""

from unittest.mock import Mock

import pytest
from confluent_kafka import KafkaError, TopicPartition

from logsim.config.kafka import KafkaSettings
from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.commits import Commits
from logsim.daemon.kafka.offsets import Commit

PARTITION = ("logs", 0)


@pytest.fixture
def taken() -> list[int]:
    return []


@pytest.fixture
def commits(taken) -> Commits:
    commits = Commits(Clients(KafkaSettings()), lambda _, offset: taken.append(offset))
    commits.note({PARTITION: Commit(10, "me")})
    return commits


def test_one_commit_is_on_its_way_at_a_time_and_a_late_answer_confirms_only_its_own(commits, taken):
    consumer = Mock()
    commits.send(consumer)
    commits.note({PARTITION: Commit(20, "me")})
    commits.send(consumer)
    assert consumer.commit.call_count == 1
    commits.on_answer(None, [TopicPartition(*PARTITION, 10)])
    assert (taken, commits.is_done) == ([10], False)
    commits.send(consumer)
    assert [call.kwargs["offsets"][0].offset for call in consumer.commit.call_args_list] == [10, 20]


@pytest.mark.parametrize(
    ("code", "worth_waiting"),
    [(KafkaError.REBALANCE_IN_PROGRESS, True), (KafkaError.TOPIC_AUTHORIZATION_FAILED, False)],
)
def test_a_refused_commit_confirms_nothing(commits, taken, code, worth_waiting):
    commits.on_answer(KafkaError(code), [TopicPartition(*PARTITION, 10)])
    assert (taken, commits.is_done) == ([], not worth_waiting)

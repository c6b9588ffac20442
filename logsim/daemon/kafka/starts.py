"""Finds where to start in newly assigned partitions, and says so when that is not where this state stopped."""

import logging
import time
from collections.abc import Collection, Mapping
from concurrent.futures import wait
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaException

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.offsets import Commit, furthest_read, ids_differ, resume_offset, same_log
from logsim.daemon.kafka.topics import Topics, commits_in
from logsim.mining.slicing import Partition
from logsim.query.peers import Peers
from logsim.state.store import Position

log = logging.getLogger("logsim")

FIRST_ID_WAIT = 1  # seconds for the id of a topic that has none on record to compare with; it can be learned later
PEERS_WAIT = 120  # seconds after its start, for which it waits for a peer that may know a lost offset


class Found(NamedTuple):
    """What the cluster says about a partition."""

    cluster_id: str
    topic_id: str
    commit: Commit | None
    watermarks: tuple[int, int] | None
    at_start_time: int | None = None  # an offset, which is negative if every record is older


class Start(NamedTuple):
    offset: int
    first_kept: int  # the records from `offset` up to here have been deleted
    backlog_end: int


class Starts:
    def __init__(self, clients: Clients, topics: Topics, peers: Peers, state_id: str) -> None:
        self._clients, self._topics, self._peers, self._state_id = clients, topics, peers, state_id
        self._waits_for_peers_until = time.monotonic() + PEERS_WAIT
        # With `start: latest`, the partitions that there were at first. One that comes later has no backlog to skip.
        self._skippable: set[Partition] | None = None
        self._start_time = clients.settings.start_time(time.time())

    def ask(
        self, consumer: Consumer, partitions: Collection[Partition], positions: Mapping[Partition, Position]
    ) -> dict[Partition, Found]:
        """Leaves out the partitions about which the cluster does not answer. Waits for a few requests at most."""
        stored = {partition: positions.get(partition) for partition in partitions}
        try:
            cluster_id = self._topics.cluster_id(min(stored)[0])
            if self._skippable is None:
                self._skippable = self._topics.all_partitions() if self._clients.settings.skips_backlog else set()
            commits = commits_in(consumer, stored)
            with_ids = {topic for (topic, _), commit in commits.items() if commit and commit.topic_id}
            with_ids |= {p[0] for p, at in stored.items() if at and at.topic_id and at.cluster_id == cluster_id}
            topic_ids = self._ids_of({topic for topic, _ in stored}, with_ids)
        except KafkaException as error:
            self._clients.report(error.args[0])
            return {}
        watermarks = self._topics.watermarks(commits)
        # Asked after the ends, so that no record can fall between the two answers.
        timed = {} if self._start_time is None else self._topics.offsets_at(commits, self._start_time)
        found = {}
        for partition, commit in commits.items():
            if (topic_id := topic_ids.get(partition[0])) is not None:
                current = None if commit and ids_differ(commit.topic_id, topic_id) else commit
                found[partition] = Found(cluster_id, topic_id, current, watermarks.get(partition), timed.get(partition))
        return self._with_peers_offsets(found, positions)

    def _with_peers_offsets(
        self, found: dict[Partition, Found], positions: Mapping[Partition, Position]
    ) -> dict[Partition, Found]:
        """Kafka forgets the offsets of a group that is deleted, or stays empty for a week. The replicas do not."""
        if not (lacking := {partition: facts for partition, facts in found.items() if not facts.commit}):
            return found
        members = [each for each in self._peers.discover(self._state_id, {}) if each.state_id != self._state_id]
        is_waiting = any(each.problem for each in members) and time.monotonic() < self._waits_for_peers_until
        for partition, facts in lacking.items():
            if is_waiting and positions:  # a new state is most likely in a new group, which has nothing to wait for
                self._clients.warn("the group's offsets are gone", "waiting for all of http.peers to tell theirs")
                del found[partition]
                continue
            theirs = ((each.state_id, each.positions[partition]) for each in members if partition in each.positions)
            commit = furthest_read(positions.get(partition), theirs, facts.cluster_id, facts.topic_id)
            found[partition] = facts._replace(commit=commit)
        return found

    def _ids_of(self, names: set[str], required: Collection[str]) -> dict[str, str]:
        """A required id that is not given is left out. Any other is left empty."""
        if required:  # the second try avoids a controller that was silent
            answers = self._topics.ids(names) or self._topics.ids(names)
        else:
            asked = self._topics.in_background(self._topics.ids, names)
            answers = asked.result() if wait([asked], FIRST_ID_WAIT).done else {}
        ids = dict.fromkeys(names.difference(required, answers), "")
        for topic, answer in answers.items():
            if isinstance(answer, str):
                ids[topic] = answer
            else:
                self._clients.report_about_topic(topic, answer)
        return ids

    def choose(self, partition: Partition, stored: Position | None, found: Found) -> Start | None:
        """None if it takes the watermarks or the start time's offset to know, and that is missing."""
        cluster_id, topic_id, commit, watermarks, at_start_time = found
        offset = resume_offset(self._state_id, stored, commit, cluster_id, topic_id)
        if watermarks is None:
            return None if offset is None else Start(offset, offset, offset)
        low, high = watermarks
        if stored and not same_log(stored, cluster_id, topic_id):
            log.warning("%s[%d] is in a new topic, or on another cluster: its stored offset does not apply", *partition)
        elif stored and offset != stored.offset:
            log.info("the group's offset for %s[%d] has moved from %d to %d", *partition, stored.offset, offset)
        if offset is None:
            recreated = stored is not None and stored.cluster_id == cluster_id
            if recreated or self._start_time is None:
                offset = high if partition in (self._skippable or ()) and not recreated else low
            elif at_start_time is None:
                return None
            else:
                offset = high if at_start_time < 0 else max(at_start_time, low)
        elif offset < low:
            log.warning(
                "%d records of %s[%d] were deleted before they were read; resuming at %d", low - offset, *partition, low
            )
        elif offset > high:  # with the same id, the log lost its tail; with no id, it is most likely a new topic
            offset = high if topic_id else low
            log.warning("%s[%d] ends before the offset reached; resuming at %d", *partition, offset)
        return Start(offset, max(offset, low), high)

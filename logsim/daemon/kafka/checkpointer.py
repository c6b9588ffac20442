"""The one place that orders a checkpoint's steps: flush and store, commit, confirm, expose.

Kafka's commit decides whose records are. So what a checkpoint stores stays pending until its commit is known to have
been taken, and is dropped once another member is known to have read the same records instead.
"""

import logging
import math
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from confluent_kafka import KafkaError, TopicPartition
from msgspec.structs import replace

from logsim.daemon.kafka.clients import Clients
from logsim.daemon.kafka.commits import Commits
from logsim.daemon.kafka.confirmations import Confirmations
from logsim.daemon.kafka.consumer import GroupMember
from logsim.daemon.kafka.lag import Lag
from logsim.daemon.kafka.offsets import Commit, ids_differ, new_origin, origin_in, same_log
from logsim.daemon.kafka.stage import Stage
from logsim.daemon.kafka.starts import Found, Starts
from logsim.daemon.kafka.topics import PING_AFTER, Topics
from logsim.daemon.kafka.watch import CommitWatch, TopicWatch
from logsim.mining.slicing import Partition
from logsim.query.peers import Peers
from logsim.state.ledger import Ledger
from logsim.state.store import Position

log = logging.getLogger("logsim")

# With very many active templates a checkpoint takes long, and they are spaced out to leave the loop its time.
WORK_PER_CHECKPOINT = 30
SPARE_TIME = 0.1  # seconds of a checkpoint that do not count while reading keeps up
LONGEST_GAP = 15  # seconds, also while the last checkpoint is still pending
MAX_PENDING = 8  # checkpoints in a partition, after which reading waits for Kafka


def gap_after(last_costs: Collection[float], interval: float, is_behind: bool) -> float:
    """The seconds between two checkpoints. One costly one, as after a backlog, is no reason to put off the next."""
    counted = min(last_costs) - (0 if is_behind else SPARE_TIME)
    return max(interval, min(WORK_PER_CHECKPOINT * counted, LONGEST_GAP))


class Checkpointer:
    def __init__(
        self, clients: Clients, topics: Topics, peers: Peers, ledger: Ledger, stage: Stage, interval: float
    ) -> None:
        self.lag = Lag()
        self.seconds = 0.0  # spent in all
        self.is_full = False
        self.started_at = self.reading_at = time.monotonic()  # the second is when it last took part in reading
        self.behind_since = math.inf
        self.member = GroupMember(clients, topics, self)
        self._clients, self._topics, self._ledger, self._stage = clients, topics, ledger, stage
        self._interval, self._renewals = interval, topics.renewals
        self._owned: dict[Partition, dict[str, int]] = {}  # with the handovers that their commits name
        self._starts = Starts(clients, topics, peers, ledger.state_id)
        self._unheard = set(ledger.positions)  # the group's commit there may have begun anew while it was stopped
        self._confirmations = Confirmations(ledger)
        self._commits = Commits(clients, self._confirmations.on_committed)
        self._topic_watch, self._commit_watch = TopicWatch(clients, topics), CommitWatch(topics)
        self._longest_turn = clients.settings.session_timeout / 2
        self._last_turn = self._last_checkpoint = time.monotonic()
        self._seconds_then = 0.0  # before the last checkpoint
        self._cost_before = 0.0  # of the checkpoint before that

    def turn(self) -> None:
        """Takes whichever steps are due. It waits for Kafka only when the member must join its group again."""
        self._follow_up()
        self._topics.ping_if_quiet()
        if self.member.joined and not self.is_full and (self._owned or self._ledger.membership.partitions):
            self.reading_at = time.monotonic()
        cost = self.seconds - self._seconds_then
        gap = gap_after((self._cost_before, cost), self._interval, is_behind=self.behind_since < math.inf)
        since = time.monotonic() - self._last_checkpoint
        # One that followed before the last was confirmed would only pile up behind it.
        if (since >= gap and (since >= LONGEST_GAP or not self._is_waiting())) or self._ledger.is_crowded():
            self._last_checkpoint, self._seconds_then, self._cost_before = time.monotonic(), self.seconds, cost
            was_waiting = self._is_waiting()
            self._store()
            self._follow_up()
            if was_waiting or not self._is_waiting():  # no confirmation is about to renew the snapshot
                self._expose({})
        if time.monotonic() >= self.member.rejoin_at or self._renewals != self._topics.renewals:
            self._renewals = self._topics.renewals
            self.leave()
            self.member.close()
            self._commits = Commits(self._clients, self._confirmations.on_committed)
            self.member = GroupMember(self._clients, self._topics, self, self.member.retry_gap)

    def leave(self) -> None:
        """Stores, commits and confirms, and counts no more."""
        self._stage.forget(self._owned)
        self._store()
        for _ in self.member.wind_down(self._is_settled):
            self._follow_up()
        if self._is_waiting() or self._confirmations.awaits_check():
            log.warning("Kafka has not confirmed the last checkpoint; the state keeps it until that can be settled")
        self.release(list(self._owned), lost=True)

    def take(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        self._topic_watch.forget()
        self._commit_watch.forget()
        found = self._starts.ask(self.member.consumer, partitions, self._ledger.positions)
        for partition, facts in found.items():
            self._settle_earlier(partition, facts)
            self._count_repeats(partition, facts.commit)
        self._confirm()
        starts, positions = {}, {}
        for partition, facts in found.items():
            known = self._ledger.positions.get(partition)
            reached = known._replace(offset=self._ledger.stored(partition)) if known else None
            if start := self._starts.choose(partition, reached, facts):
                offset = self._ledger.positions[partition].offset if partition in self._ledger.pending else start.offset
                commit, starts[partition] = facts.commit, start
                handovers = commit.handovers_for(self._ledger.state_id) if commit else new_origin(start.first_kept)
                self._owned[partition] = handovers
                positions[partition] = Position(offset, facts.cluster_id, facts.topic_id, origin_in(handovers)[0])
        self._ledger.place(positions)
        former = {facts.commit.state_id for facts in found.values() if facts.commit} - {"", self._ledger.state_id}
        self._ledger.set_membership(self._ledger.membership.taking_over(former, time.time()))
        for partition, start in starts.items():
            if start.first_kept > start.offset:
                self._ledger.add_lost(partition, start.first_kept)
            self.lag.add(partition, start.backlog_end, time.time())
            self._confirmations.on_taken(partition)
        self._store()
        self._commits.send(self.member.consumer)
        self._expose({})
        return {partition: start.first_kept for partition, start in starts.items()}

    def release(self, partitions: Collection[Partition], lost: bool) -> None:
        self._stage.forget(partitions)
        self._store()
        if not lost:
            self._commits.send(self.member.consumer)
        self._commits.forget(partitions)
        self._confirmations.on_released(partitions)
        self._commit_watch.forget()
        self._owned = {partition: owned for partition, owned in self._owned.items() if partition not in partitions}
        self.lag.forget(partitions)
        self._measure_pending()

    def earliest(self, partition: Partition) -> float:
        return self.lag.earliest(partition)

    def on_commit_answer(self, failure: KafkaError | None, places: list[TopicPartition]) -> None:
        self._commits.on_answer(failure, places)

    def _is_waiting(self) -> bool:
        return not self._owned.keys().isdisjoint(self._ledger.pending)

    def _is_settled(self) -> bool:
        """Whether no answer is to be expected that would confirm anything more."""
        if not self._commits.is_done or self._is_waiting() or self._confirmations.awaits_check():
            return False
        return not self._ledger.pending or self._commit_watch.has_asked

    def _measure_pending(self) -> None:
        self.is_full = any(len(self._ledger.pending.get(partition, ())) >= MAX_PENDING for partition in self._owned)
        if self.is_full:
            self._clients.warn("Kafka is not confirming commits", "reading waits until it does")

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.seconds += time.monotonic() - started

    def _store(self) -> None:
        with self._timed():
            self._ledger.store(time.time())
        ledger = self._ledger
        self._commits.note(
            {
                partition: Commit(
                    ledger.stored(partition), ledger.state_id, ledger.positions[partition].topic_id, earlier
                )
                for partition, earlier in self._owned.items()
            }
        )
        self._topic_watch.ask_at = 0
        self._measure_pending()

    def _follow_up(self) -> None:
        """Sends what is due, and acts on the answers that have come."""
        last_turn, self._last_turn = self._last_turn, time.monotonic()
        if self._last_turn - last_turn > self._longest_turn:
            self._confirmations.on_stall()
        self._commits.send(self.member.consumer)
        for topic, topic_id, reached in self._topic_watch.answers():
            self._on_topic(topic, topic_id, reached)
        if self._topic_watch.is_due:
            self._topic_watch.ask({p: self._ledger.reached(p) for p in (*self._owned, *self._ledger.pending)})
        unheard = {partition for partition in self._unheard if partition[0] in self.member.subscribed}
        for partition, commit in self._commit_watch.answers({*self._ledger.pending, *unheard} - {*self._owned}).items():
            self._confirmations.on_commit_found(partition, commit, as_owner=False)
            self._count_repeats(partition, commit)
        self._confirm()

    def _count_repeats(self, partition: Partition, commit: Commit | None) -> None:
        """A member that found no offset, and could not ask this one, may have begun before this one's position."""
        if not commit:
            return
        self._unheard.discard(partition)
        position, (origin, first) = self._ledger.positions.get(partition), origin_in(commit.handovers)
        if not position or origin in ("", position.origin) or ids_differ(commit.topic_id, position.topic_id):
            return
        self._ledger.place({partition: position._replace(origin=origin)})
        if (records := position.offset - first) > 0:
            self._ledger.counters.local["recounted", ""] += records
            cause = "the group lost its offset, and another replica went back without asking this one; set http.peers"
            log.warning("%d records of %s[%d] count twice: %s", records, *partition, cause)

    def _confirm(self) -> None:
        if due := self._confirmations.due():
            self._expose(due)

    def _expose(self, confirmed: dict[Partition, int]) -> None:
        ledger, member, now = self._ledger, self.member, time.time()
        with self._timed():
            for partition in self._owned:
                before = ledger.positions[partition].offset
                consumed, counted = member.next_offsets.get(partition, before), confirmed.get(partition, before)
                self.lag.measure(partition, member.known_end(partition), consumed, (before, counted), now)
            is_answered = time.monotonic() < self._clients.answered_at + 2 * PING_AFTER
            is_behind = self.lag.judge(is_answered and not member.paused, now)
            ledger.follow_backlog(sum(self.lag.records.values()))
            if ledger.baseline is None and self._owned and member.rejoin_at == math.inf and self.lag.has_read_backlog():
                ledger.set_baseline(now)
            self.behind_since = min(self.behind_since, time.monotonic()) if any(is_behind.values()) else math.inf
            if self.member.joined:
                partitions = sum(self._topics.sizes.get(topic, 0) for topic in self.member.subscribed)
                ledger.set_membership(replace(ledger.membership, owned=len(self._owned), partitions=partitions))
            ledger.confirm(confirmed, now, is_behind)
        self._measure_pending()

    def _settle_earlier(self, partition: Partition, found: Found) -> None:
        if partition not in self._ledger.pending:
            return
        if same_log(self._ledger.positions[partition], found.cluster_id, found.topic_id):
            self._confirmations.on_topic_unchanged(partition, self._ledger.stored(partition))
            self._confirmations.on_commit_found(partition, found.commit, as_owner=True)
            if found.watermarks and found.watermarks[1] < self._ledger.stored(partition):
                self._confirmations.on_tail_lost(partition)
        else:
            self._confirmations.on_topic_replaced(partition, found.watermarks[1] if found.watermarks else None)

    def _on_topic(self, topic: str, topic_id: str | None, reached: dict[Partition, int]) -> None:
        positions = {partition: self._ledger.positions[partition] for partition in reached}
        if topic_id is None:
            for partition, offset in reached.items():
                self._confirmations.on_topic_missing(partition, offset)
            return
        if replaced := {p for p, position in positions.items() if ids_differ(position.topic_id, topic_id)}:
            self._on_topic_replaced(topic, replaced)
        for partition in reached.keys() - replaced:
            self._confirmations.on_topic_unchanged(partition, reached[partition])
        if topic_id and (
            learned := {p: at._replace(topic_id=topic_id) for p, at in positions.items() if not at.topic_id}
        ):
            self._ledger.place(learned)

    def _on_topic_replaced(self, topic: str, partitions: set[Partition]) -> None:
        if owned := partitions.intersection(self._owned):
            log.warning("the topic %s was deleted and made again", topic)
            self.member.abandon(owned)
            self.release(owned, lost=True)
        watermarks = self._topics.watermarks(partitions.intersection(self._ledger.pending))
        for partition in partitions:
            self._confirmations.on_topic_replaced(
                partition, watermarks[partition][1] if partition in watermarks else None
            )

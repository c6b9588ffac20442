"""Decides which pending checkpoints count, from what Kafka is heard to say. It asks nothing itself.

A checkpoint counts once two things are known. Kafka has taken its commit, so no member will read its records again.
And its topic still had the same id after they were read: a client can go on in a new topic at the old one's offset.
"""

import logging
import math
import time
from collections.abc import Callable, Iterable

from logsim.daemon.kafka.offsets import Commit, ids_differ
from logsim.mining.slicing import Partition
from logsim.state.ledger import Ledger

log = logging.getLogger("logsim")

# Seconds. The group takes away a deleted topic's partitions, and the news of the deletion can come a little later.
UNDISPUTED_AFTER_RELEASE = 5


class Confirmations:
    def __init__(self, ledger: Ledger, clock: Callable[[], float] = time.monotonic) -> None:
        self._ledger, self._clock = ledger, clock
        self._owned: set[Partition] = set()
        self._final: dict[Partition, int] = {}  # no member will read the records before this offset
        self._checked: dict[Partition, int] = {}  # those before this one came from the topic with the stored id
        self._undisputed_until: dict[Partition, float] = {}  # no other member can have read what is pending

    def due(self) -> dict[Partition, int]:
        """For `Ledger.confirm`."""
        due = {}
        for partition, ends in self._ledger.pending.items():
            offset = self._final.get(partition, -1)
            if self._ledger.positions[partition].topic_id:
                offset = min(offset, self._checked.get(partition, -1))
            if offset >= ends[0]:
                due[partition] = offset
        return due

    def awaits_check(self) -> bool:
        """Whether Kafka has taken the commit of a checkpoint that is still pending."""
        return any(self._final.get(partition, -1) >= ends[0] for partition, ends in self._ledger.pending.items())

    def on_taken(self, partition: Partition) -> None:
        """Call it once the ledger has been put where reading starts."""
        self._owned.add(partition)
        self._final.pop(partition, None)
        self._checked[partition] = self._ledger.stored(partition)
        self._undisputed_until[partition] = math.inf

    def on_released(self, partitions: Iterable[Partition]) -> None:
        for partition in self._owned.intersection(partitions):
            self._owned.remove(partition)
            if partition in self._undisputed_until:
                self._undisputed_until[partition] = self._clock() + UNDISPUTED_AFTER_RELEASE

    def on_stall(self) -> None:
        """The process stood still for so long that the group may have gone on without it."""
        self._undisputed_until.clear()

    def on_committed(self, partition: Partition, offset: int) -> None:
        if offset in self._ledger.pending.get(partition, ()):
            self._final[partition] = max(offset, self._final.get(partition, -1))
        if partition in self._owned:
            self._undisputed_until[partition] = math.inf

    def on_commit_found(self, partition: Partition, commit: Commit | None, as_owner: bool) -> None:
        """Confirms or drops what is pending from an earlier assignment, as far as the group's commit tells.

        Kafka fences a member before it gives its partitions away, so for their owner no later commit can arrive.
        """
        position, state_id = self._ledger.positions.get(partition), self._ledger.state_id
        if not (position and commit and partition in self._ledger.pending):
            return
        if ids_differ(commit.topic_id, position.topic_id):
            return
        if (reached := commit.reached_by(state_id)) is not None:
            self.on_committed(partition, reached)
        # If this member is not the owner, a commit short of the pending records may be older than they are.
        if commit.state_id != state_id and (as_owner or commit.offset > position.offset):
            self._ledger.drop(partition, self._final.get(partition, -1))

    def on_tail_lost(self, partition: Partition) -> None:
        """The log now ends before the pending records do. What is left of them will be read again."""
        self._ledger.drop(partition, self._final.get(partition, -1))

    def on_topic_unchanged(self, partition: Partition, reached: int) -> None:
        """`reached` is how far reading had come when the question was asked."""
        self._checked[partition] = reached

    def on_topic_missing(self, partition: Partition, reached: int) -> None:
        """The topic's commits have gone with it, so only this member's own knowledge is left."""
        self._checked[partition] = reached
        if self._clock() < self._undisputed_until.get(partition, -math.inf):
            self._final[partition] = reached
        elif partition not in self._owned:
            self._give_up(partition, self._final.get(partition, -1))

    def on_topic_replaced(self, partition: Partition, new_end: int | None) -> None:
        """The partition must have been stored and released. `new_end` is its end in the new topic, if known."""
        if partition not in self._ledger.pending:
            return
        checked = max(self._checked.get(partition, -1), self._ledger.positions[partition].offset)
        if new_end is not None and new_end <= checked:  # the new topic is too short to have given what was read since
            checked = self._ledger.stored(partition)
        self.on_topic_missing(partition, checked)
        self._give_up(partition, checked)

    def _give_up(self, partition: Partition, after: int) -> None:
        stored = self._ledger.stored(partition)
        self._ledger.drop(partition, after)
        if records := stored - self._ledger.stored(partition):
            self._ledger.counters.local["lost", ""] += records
            log.warning("%s[%d] has gone before its last %d records were confirmed; they are lost", *partition, records)

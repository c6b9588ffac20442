"""What a commit says, and where to start reading a partition: at the stored offset, at Kafka's, or afresh."""

import re
import secrets
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from confluent_kafka import TopicPartition

from logsim.state.store import Position

MAX_HANDOVERS = 64  # Kafka takes 4,096 bytes of metadata
SHORT_ID = 12
ORIGIN_MARK = "_"

_METADATA = re.compile(r"logsim (\S+) (\S*)((?: \w+:\d{1,19})*)", re.ASCII)


class Commit(NamedTuple):
    """The group's offset in Kafka.

    Its metadata is `logsim STATE_ID TOPIC_ID`, and then `SHORT_STATE_ID:OFFSET` for each earlier owner of the
    partition: how far its commits had come when the next owner began. The latest owner comes first. Last is
    the *origin*, `_NAME:OFFSET`: where an owner began because the group had no offset, as when it is new or expired.
    """

    offset: int
    state_id: str = ""  # empty in a commit that is not logsim's
    topic_id: str = ""
    handovers: Mapping[str, int] = {}

    @classmethod
    def at(cls, place: TopicPartition) -> "Commit | None":
        if place.offset < 0:
            return None
        if not (found := _METADATA.fullmatch(place.metadata or "")):
            return cls(place.offset)
        pairs = (pair.split(":") for pair in found[3].split())
        return cls(place.offset, found[1], found[2], {short_id: int(offset) for short_id, offset in pairs})

    @property
    def metadata(self) -> str:
        return " ".join(("logsim", self.state_id, self.topic_id, *(f"{k}:{at}" for k, at in self.handovers.items())))

    def reached_by(self, state_id: str) -> int | None:
        """The last offset that Kafka took from this state, if the commit tells.

        An operator's commit tells nothing, nor does one whose metadata the broker has not kept. Its offset is then
        the best evidence.
        """
        return self.offset if self.state_id in (state_id, "") else self.handovers.get(state_id[:SHORT_ID])

    def handovers_for(self, state_id: str) -> dict[str, int]:
        """What the commits of the partition's next owner must carry on."""
        latest = {self.state_id[:SHORT_ID]: self.offset} if self.state_id else {}
        others = [pair for pair in (*latest.items(), *self.handovers.items()) if pair[0] != state_id[:SHORT_ID]]
        return dict(others[:MAX_HANDOVERS])


def new_origin(offset: int) -> dict[str, int]:
    """As handovers."""
    return {ORIGIN_MARK + secrets.token_hex(4): offset}


def origin_in(handovers: Mapping[str, int]) -> tuple[str, int]:
    """Its name and offset. The name is empty after an operator's commit."""
    return next((pair for pair in handovers.items() if pair[0].startswith(ORIGIN_MARK)), ("", 0))


def furthest_read(
    own: Position | None, others: Iterable[tuple[str, Position]], cluster_id: str, topic_id: str
) -> Commit | None:
    """What the group's lost commit said, if another state has read further. `others` are given with their ids."""
    reached = own.offset if own and same_log(own, cluster_id, topic_id) else -1
    ahead = [(at.offset, state) for state, at in others if at.offset > reached and same_log(at, cluster_id, topic_id)]
    if not ahead:
        return None
    offset, state_id = max(ahead)
    return Commit(offset, state_id, topic_id, new_origin(offset))


def ids_differ(one_id: str, other_id: str) -> bool:
    """An id that the broker did not give differs from none."""
    return bool(one_id and other_id and one_id != other_id)


def same_log(position: Position, cluster_id: str, topic_id: str) -> bool:
    return not ids_differ(position.cluster_id, cluster_id) and not ids_differ(position.topic_id, topic_id)


def resume_offset(
    state_id: str, stored: Position | None, commit: Commit | None, cluster_id: str, topic_id: str
) -> int | None:
    """None where nothing says where to start.

    The stored offset is never behind this state's own commit. Any other commit is another member's or an operator's.
    """
    if commit and ids_differ(commit.topic_id, topic_id):
        commit = None
    if stored and same_log(stored, cluster_id, topic_id) and (commit is None or commit.state_id == state_id):
        return stored.offset
    return commit.offset if commit else None

"""Whether Kafka is being read. Without this, an outage would look like a quiet spell."""

import time

from msgspec.structs import replace

from logsim.daemon.kafka.checkpointer import Checkpointer
from logsim.daemon.kafka.clients import Clients
from logsim.query.replica import Health

SILENT_AFTER = 8  # seconds; several pings
BEHIND_AFTER = 3  # seconds; a record on an idle partition is a backlog until its checkpoint


def health_of(checkpointer: Checkpointer, clients: Clients, output_stall: Health | None) -> Health:
    """Any thread may call it."""
    now = time.monotonic()
    is_behind = checkpointer.behind_since < now - BEHIND_AFTER or not checkpointer.lag.has_read_backlog()
    last_read = min(max(clients.answered_at, checkpointer.started_at), checkpointer.reading_at)
    has_read = checkpointer.reading_at > checkpointer.started_at  # until then, the counts are those of the last run
    if has_read and now - last_read < SILENT_AFTER:
        return replace(output_stall or Health(), is_behind=is_behind, stalled=checkpointer.lag.stalled)
    if clients.last_error_at > last_read:
        trouble = clients.last_error
    elif clients.answered_at < now - SILENT_AFTER:
        trouble = "the cluster does not answer"
    elif checkpointer.is_full:
        trouble = "commits are not being confirmed"
    else:
        trouble = "it has no partitions" if checkpointer.member.joined else "it is waiting to join its consumer group"
    return Health(trouble, round(time.time() - (now - last_read)), is_behind)

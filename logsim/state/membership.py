"""What a state knows of the other replicas in its consumer group."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

REMEMBERED_FOR = 86400  # seconds; a replica that has been gone for longer is taken to have been retired
MAX_FORMER_OWNERS = 64


class Membership(msgspec.Struct, frozen=True):
    owned: int = 0  # partitions
    partitions: int = 0  # in the topics that it reads
    former_owners: dict[str, float] = {}  # when it took a partition over from each other state

    @classmethod
    def stored_in(cls, meta: Mapping[str, Any]) -> "Membership":
        return msgspec.json.decode(meta.get("membership", "{}"), type=cls)

    def as_meta(self) -> dict[str, str]:
        return {"membership": msgspec.json.encode(self).decode()}

    def taking_over(self, state_ids: Iterable[str], now: float) -> "Membership":
        owners = sorted((self.former_owners | dict.fromkeys(state_ids, now)).items(), key=lambda owner: owner[1])
        return Membership(self.owned, self.partitions, dict(owners[-MAX_FORMER_OWNERS:]))

"""The sink for plain counters, such as those of records read and skipped."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from logsim.kernel.counting import bytes_in
from logsim.mining.slicing import Mined, Partition
from logsim.state.sink import Confirmed
from logsim.state.store import Store

CounterKey = tuple[str, str]  # name, reason


class CounterSink:
    name = "counters"
    size = 0

    def __init__(self, store: Store) -> None:
        self.totals = store.counters()
        self.local: Counter[CounterKey] = Counter()  # tied to no partition, so they need no confirmation
        self.gathered: dict[Partition, Counter[CounterKey]] = defaultdict(Counter)
        self._store = store

    def add(self, mined: Mined) -> None:
        gathered = self.gathered[mined.records.partition]
        gathered["records", ""] += len(mined.records.values)
        gathered["bytes", ""] += bytes_in(mined.records.values)
        if mined.counters:
            gathered.update(mined.counters)

    def take(self) -> dict[Partition, list[tuple[str, str, int]]]:
        rows = {partition: [(*key, n) for key, n in counter.items()] for partition, counter in self.gathered.items()}
        self.gathered.clear()
        return rows

    def apply(self, confirmed: Sequence[Confirmed], now: float) -> None:
        for _, _, rows in confirmed:
            self.local.update({(name, reason): amount for name, reason, amount in rows})
        self._store.add_counters(+self.local)
        self.totals += self.local
        self.local.clear()

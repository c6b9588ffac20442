"""The sample of a made-up calm time: requests with durations and values that have rhythms, but no fault."""

from collections.abc import Iterator

import numpy as np

from benchmarks.calm_week import SERVICES, START
from logsim.mining.event_values import ValueType
from logsim.state.labels import NO_LABELS
from logsim.state.sample_rows import EVENT, VALUE, SampleRows
from logsim.state.source import DAY, HOUR, MINUTE, Selection, Source, TimeSpan

REQUESTS = (40, 20, 10, 6, 4, 2, 2, 1)  # a minute, that start in each service


class CalmSample:
    """Adds a sample to a source of counts. Its rows are made, not mined, and are the same in any span."""

    def __init__(self, counts: Source, seed: int, days: int) -> None:
        self._counts, self._words, self._random = counts, {"": 0}, np.random.default_rng(seed)
        self._minutes = np.arange(days * DAY // MINUTE)
        lines = [line for service in range(SERVICES) for line in self._lines(service)]
        events = np.concatenate([events for events, _ in lines])
        firsts = np.cumsum([0, *(len(events) for events, _ in lines)])
        for first, (_, values) in zip(firsts, lines, strict=False):
            values["event"] += np.uint32(first)
        values, order = np.concatenate([values for _, values in lines]), np.argsort(events["time"])
        values["event"] = np.argsort(order)[values["event"]]
        self._events, self._values = events[order], values[np.argsort(values["event"], kind="stable")]
        self._times, self._owners = self._events["time"].copy(), self._values["event"].astype(int)

    def __getattr__(self, name: str):
        return getattr(self._counts, name)

    def sample(self, span: TimeSpan, selection: Selection, most_bytes: int) -> list[bytes]:
        first, stop = np.searchsorted(self._times, span)
        values = self._values[slice(*np.searchsorted(self._owners, [first, stop]))].copy()
        values["event"] -= np.uint32(first)
        rows = SampleRows(list(self._words), self._events[first:stop], values)
        return [(rows.selected(selection) if selection else rows).thinned(most_bytes).packed()]

    def _lines(self, service: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A request starts, calls the next service unless its answer is cached, and ends."""
        random, minutes = self._random, self._minutes
        phase = 2 * np.pi * (minutes / 1440 + random.uniform(0, 0.2))
        load = (
            (1 - random.uniform(0.4, 0.8) * np.sin(phase))
            * self._wander(0.2)
            * np.where(minutes // 1440 % 7 > 4, 0.6, 1)
        )
        minute = np.repeat(minutes, random.poisson(REQUESTS[service] * load))
        count, time = len(minute), START + MINUTE * np.sort(minute + random.random(len(minute)))
        by_day = -np.sin(phase[minute])
        took = 10 ** random.uniform(-2, -0.5) * random.lognormal(0, random.uniform(0.3, 0.9), count)
        took *= self._slowness(service, load)[minute] * np.where(random.random(count) < 0.01, 10, 1)
        pauses = np.sort(START + random.uniform(0, MINUTE * len(minutes), len(minutes) // 20))
        took *= np.where(time - pauses[np.searchsorted(pauses, time) - 1] < 8, 10, 1)  # three an hour
        misses = random.random(count) < (0.65 - 0.15 * by_day if service % 2 else 1)
        took *= np.where(misses, 1, 0.1)
        requests = random.integers(1, 2**63, count)
        # Each day at its own hour, a deploy replaces the three pods, ten minutes apart.
        pod = random.integers(3, size=count)
        pod += 3 * ((minute + 10 * pod + random.integers(1440)) // 1440)
        started = {
            "order": np.arange(count),
            "tenant": self._named("tenant", np.minimum(random.zipf(1.5, count), 30)),
            "region": self._named(
                "region", (random.random(count) < 0.5 + 0.35 * by_day) + 2 * (random.random(count) < 0.1)
            ),
            "waiting": random.poisson(2 * load[minute]),
            "day": 4 + minute // 1440,  # of October
            "hour": minute // 60 % 24,
        }
        ended = {
            "took": took,
            "status": np.where(random.random(count) < 0.15 * self._wander(0.3)[minute], 304, 200),
            "size": np.round(random.lognormal(7, 1, count)),
            "cache": self._named("missed", misses),
            "pod": self._named(f"pod-{service}", pod),
        }
        yield self._rows(service, 0, time, requests, started)
        called = {"latency": (500 * took)[misses].round(), "attempt": 1 + (random.random(misses.sum()) < 0.03)}
        yield self._rows((service + 1) % SERVICES, 2, (time + took / 2)[misses], requests[misses], called)
        yield self._rows(service, 1, time + took, requests, ended)

    def _slowness(self, service: int, load: np.ndarray) -> np.ndarray:
        """For each minute: about twice as slow at the day's peak as at night, and slower still during jobs."""
        random, minutes = self._random, self._minutes
        slowness = (1 + 0.7 * load) * self._wander(0.1)
        if service % 2:
            slowness *= np.where((minutes + random.integers(60)) % 60 < 3, 2, 1)
        if service % 4 == 0:
            starts = random.integers(60, 300) + random.integers(10, size=len(minutes) // 1440)
            slowness *= np.where((minutes - starts[minutes // 1440]) % (DAY // MINUTE) < 25, 4, 1)
        return slowness

    def _wander(self, spread: float) -> np.ndarray:
        """A factor for each minute, which forgets itself in about an hour."""
        memory = np.exp(-np.arange(300) * MINUTE / HOUR)
        noise = self._random.normal(0, spread / np.linalg.norm(memory), len(self._minutes) + len(memory) - 1)
        return np.exp(np.convolve(noise, memory, "valid"))

    def _word(self, text: str) -> int:
        return self._words.setdefault(text, len(self._words))

    def _named(self, stem: str, numbers: np.ndarray) -> np.ndarray:
        return np.array([self._word(f"{stem}-{n}") for n in range(int(numbers.max()) + 1)], "u4")[numbers.astype(int)]

    def _rows(self, service: int, line: int, time: np.ndarray, requests: np.ndarray, fields: dict[str, np.ndarray]):
        events, values = np.zeros(len(time), EVENT), np.zeros((len(fields), len(time)), VALUE)
        events["time"], events["request"] = time, requests
        events["rarity"] = 63 - np.log2(requests).astype(int).clip(max=62) - 1
        names = {
            "template": f"line {service}.{line}",
            "service": f"service-{service}",
            "level": "info",
            "labels": NO_LABELS,
        }
        for column, text in names.items():
            events[column] = self._word(text)
        types = {"took": ValueType.SECONDS, "latency": ValueType.DURATION, "size": ValueType.BYTES}
        for own, (name, given) in zip(values, fields.items(), strict=True):
            is_word = given.dtype == "u4"
            own["event"], own["name"], own["word" if is_word else "number"] = (
                np.arange(len(time)),
                self._word(name),
                given,
            )
            own["type"] = ValueType.WORD if is_word else types.get(name, ValueType.NUMBER)
        return events, values.ravel()

"""Which other service a failure speaks of: by an address, by a name, or by repeating its words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import Literal, NamedTuple

import numpy as np

from logsim.detection.change import Change, Signal
from logsim.detection.lives import pod_values
from logsim.detection.names import NameMatch, ServiceNames, is_public, singular, topics_in, words_in
from logsim.detection.severity import FAILING_LEVELS
from logsim.detection.window import floor_to
from logsim.mining.event_values import ValueType
from logsim.rules.calls import TABLE, servers_called, without_call_words
from logsim.rules.lives import life_event
from logsim.state.sample_rows import Column, SampleRows, sample_of
from logsim.state.source import MINUTE, Selection, Source, texts_of

# The strengths of links: an address or a quotation; a service's name; a word that may be it; a part of one.
CERTAIN, NAMED, SPOKEN_OF, HINTED = 3.0, 2.0, 1.0, 0.8
BARE_ADDRESS = 0.4  # that of a link to a host which is known only by its number
_STRENGTHS = {NameMatch.NAME: NAMED, NameMatch.WORD: SPOKEN_OF, NameMatch.PART: HINTED}
MIN_SHARE = 0.1  # of a signal's commonest address, for another to count
MAX_VALUES = 30  # of a signal
MAX_STARTS = 10_000  # events; a template with more does not say where a server listens
MAX_LISTENERS = 200
ECHO_WORDS, ECHO_SHARE = 5, 0.7

_NUMERIC_HOST = re.compile(r"[\d.]*|localhost")
_ANY_HOST = ("", "0.0.0.0", "127.0.0.1", "localhost")
_HOST_AND_PORT = re.compile(r"[\w.-]+:\d+")
_OWN_ORIGINS = ("pod", "host", "version", "namespace", "cluster", "environment")


# `host` leads to a host that logs nothing here. `time` has nothing but that a service was in trouble then.
Way = Literal["address", "port", "host", "words", "echo", "time"]


class Link(NamedTuple):
    target: str  # a service, or a host that logs nothing here
    strength: float
    way: Way
    how: str  # it follows "errors in api"


class Directory:
    """What is known of the services: their names, their ports, and what their sampled events hold."""

    def __init__(self, before: SampleRows, after: SampleRows, sources: Sequence[Source]) -> None:
        self._before, self._after, self._sources = before, after, sources
        self._requests_before = cache(partial(_requests_of, before))  # a bound method would make a cycle
        self._events_of = cache(partial(_events_of, after))
        self._links: dict[Signal, list[Link]] = {}

    @cached_property
    def services(self) -> set[str]:
        return {series.service for source in self._sources for series in source.counts(None, Selection(), ["service"])}

    @cached_property
    def _names(self) -> ServiceNames:
        return ServiceNames(self.services)

    def links(self, change: Change) -> list[Link]:
        """The strongest link to each other service or host."""
        if change.signal not in self._links:
            self._links[change.signal] = strongest(
                link for link in self._all_links(change) if link.target != change.service
            )
        return self._links[change.signal]

    def last_time(self, signal: Signal) -> float:
        """Of its sampled events, or -inf."""
        return float(self._events_of(signal).events["time"].max(initial=-np.inf))

    def has_logged(self, service: str, start: float, end: float) -> bool:
        times = self._after.events["time"][self._after.passing("service", service.__eq__)]
        return bool(((times > start) & (times < end)).any())

    @cached_property
    def servers(self) -> set[str]:
        """Databases, caches and brokers, which call no other service."""
        return {service for server in TABLE.servers for service in self._names.of_server(server)}

    def shared_topics(self, failure: Change) -> dict[str, list[str]]:
        """For each other service, the words of a failure that its usual lines have, and at most one more service's."""
        text, found = without_call_words(failure.template), defaultdict(list)
        names = {singular(said) for _, _, said in self._names.in_text(text)}
        for topic in sorted(topics_in(text) - names):
            if len(services := self._services_by_topic.get(topic, set())) <= 2 and failure.service not in services:
                for service in services:
                    found[service].append(topic)
        return found

    @cached_property
    def _services_by_topic(self) -> dict[str, set[str]]:
        words, events = self._before.words, self._before.events
        usual = events[self._before.passing("level", lambda level: level not in FAILING_LEVELS)]
        lines = {(words[key], words[service]) for key, service in np.unique(usual[["template", "service"]]).tolist()}
        texts, found = texts_of(self._sources[0], {key for key, _ in lines}), defaultdict(set)
        for key, service in lines:
            for topic in topics_in(texts.get(key, "")):
                found[topic].add(service)
        return found

    def shared_requests(self, caller: str, service: str) -> float:
        """The share of one service's requests that also went through another, before."""
        ours, theirs = (self._requests_before(name) for name in (caller, service))
        return float(np.isin(ours, theirs).mean()) if len(ours) else 0

    def has_requests(self, signal: Signal) -> bool:
        return bool(self._events_of(signal).events["request"].any())

    def share_a_request(self, one: Signal, other: Signal) -> bool:
        ours, theirs = (self._events_of(signal).events["request"] for signal in (one, other))
        return bool(ours.any() and np.isin(ours[ours != 0], theirs).any())

    @cached_property
    def new_pods(self) -> dict[str, float]:
        """When a pod first logged that had not before, for the services whose pods were known."""
        known, firsts = set(_pods(self._before)), _pods(self._after)
        services = {service for service, _ in known}
        new = sorted(
            ((at, key[0]) for key, at in firsts.items() if key not in known and key[0] in services), reverse=True
        )
        return {service: at for at, service in new}

    def _all_links(self, change: Change) -> Iterator[Link]:
        sample = self._events_of(change.signal)
        words, addresses = (_commonest(sample, kind) for kind in (ValueType.WORD, ValueType.ADDRESS))
        addresses = addresses or {word: share for word, share in words.items() if _HOST_AND_PORT.fullmatch(word)}
        port = next((address for address in addresses if address.startswith(":")), "")
        by_address = [
            link._replace(strength=link.strength * share)
            for address, share in addresses.items()
            for link in self._at(address if ":" in address else address + port)  # as in `host "db", port 5432`
        ]
        yield from by_address
        for part in (without_call_words(change.template), *words):
            for service, likeness, said in self._names.in_text(part):
                how = "name it" if likeness == NameMatch.NAME else f"mention '{said}'"
                yield Link(service, _STRENGTHS[likeness], "words", how)
        for server, said in (servers := servers_called(change.template)):
            for service in (services := self._names.of_server(server)):
                yield Link(service, NAMED / len(services), "words", f"mention '{said}', as its clients do")
            if len(servers) == 1 and not (services or by_address):
                yield Link(server.names.split()[0], NAMED, "host", f"mention '{said}', and no such server logs here")

    def _at(self, address: str) -> list[Link]:
        host, _, port = address.partition(":")
        is_name = not _NUMERIC_HOST.fullmatch(host)
        server = next((server for server in TABLE.servers if str(server.port) == port), None)

        def to(services: Sequence[str], way: Way, how: str) -> list[Link]:
            return [Link(service, CERTAIN / len(services) ** 1.5, way, how) for service in services]

        if is_name and (services := self._names.of_host(host)):
            return to(services, "address", f"name {address}")
        # A name that no service has can still be one's alias, unless it is a name on the internet.
        if port and not (is_name and is_public(host)):
            most = 1 if is_name else len(self.services)
            if host and len(services := self._listeners.get(address, [])) == 1:
                return to(services, "port", f"name {address}, where it listened")
            if 0 < len(services := self._listeners.get(f":{port}", [])) <= most:
                return to(services, "words" if is_name else "port", f"name port {port}, where it listened")
            if server and 0 < len(services := self._names.of_server(server)) <= most:
                return to(services, "words" if is_name else "port", f"name port {port}, its usual one")
        if port and host not in _ANY_HOST and len(services := self._listeners.get(host, [])) == 1:
            return [
                Link(services[0], NAMED, "words", f"name {address}: its address, but not the port that it listened on")
            ]
        if not (is_name or (host and port)):
            return []
        target = host.partition(".")[0] if ".svc" in host else host if is_name else address
        strength = NAMED if is_name or server else BARE_ADDRESS
        return [Link(target, strength, "host", f"name {address}, which logs nothing here")]

    @cached_property
    def _listeners(self) -> dict[str, list[str]]:
        """By `host:port`, `host` and `:port`. A server may have said it days ago, before the two samples."""
        ports = defaultdict(set)
        for source in self._sources:
            rows = source.series(
                Selection(levels=("debug", "info", "unknown", "warn")), None, ("service", "first_seen", "last_seen")
            )
            texts = texts_of(source, {row.template_id for row in rows if row.events <= MAX_STARTS})
            rows = [row for row in rows if life_event(texts.get(row.template_id, "")) in ("listen", "start")]
            wanted = Selection().among(row.template_id for row in rows)
            minutes = {floor_to(time, MINUTE) for row in rows for time in (row.first_seen, row.last_seen)}
            for minute in sorted(minutes)[-MAX_LISTENERS:]:
                sample = sample_of(source, (minute, minute + MINUTE), wanted)
                values = sample.values[sample.values["type"] == ValueType.ADDRESS]
                for event, word in values[["event", "word"]].tolist():
                    template, service = (sample.words[sample.events[name][event]] for name in ("template", "service"))
                    # A start with several addresses lists its settings, and those of others are among them.
                    if life_event(texts[template]) == "listen" or (values["event"] == event).sum() == 1:
                        address = sample.words[word]
                        host, _, port = address.partition(":")
                        for key in (address, host, f":{port}"):
                            ports[key].add(service)
        return {port: sorted(services) for port, services in ports.items()}


def strongest(links: Iterable[Link]) -> list[Link]:
    """One for each target."""
    return sorted({link.target: link for link in sorted(links, key=lambda link: link.strength)}.values())


def quotes_failure(effect: Change, cause: Change) -> bool:
    """Whether one failure quotes most of another, as a client quotes what its server told it."""
    quoted = words_in(cause.template.rpartition(" | ")[2].removeprefix("cause: ").removeprefix("error: "))
    words = words_in(effect.template)
    length = max(ECHO_WORDS, int(ECHO_SHARE * len(quoted)))
    if len(words) <= len(words_in(cause.template)):
        return False
    text = " ".join(words)
    return any(" ".join(quoted[first : first + length]) in text for first in range(len(quoted) - length + 1))


def _commonest(sample: SampleRows, kind: ValueType) -> dict[str, float]:
    """Values, each with its number of events over the commonest one's."""
    rows = sample.values[sample.values["type"] == kind][["name", "word"]].tolist()
    counts = Counter(sample.words[word] for name, word in rows if word and sample.words[name] not in _OWN_ORIGINS)
    most = max(counts.values(), default=0)
    return {word: count / most for word, count in counts.most_common(MAX_VALUES) if count >= MIN_SHARE * most}


def _pods(sample: SampleRows) -> dict[tuple[str, str], float]:
    """When each service's pods first logged."""
    rows = pod_values(sample)
    events = sample.events[rows["event"]]
    pairs, places = np.unique(events["service"].astype("i8") << 32 | rows["word"], return_inverse=True)
    np.minimum.at(firsts := np.full(len(pairs), np.inf), places, events["time"])
    names = ((sample.words[pair >> 32], sample.words[pair & 0xFFFFFFFF]) for pair in pairs.tolist())
    return dict(zip(names, firsts.tolist(), strict=True))


def _requests_of(sample: SampleRows, service: str) -> Column:
    requests = sample.events["request"][sample.passing("service", service.__eq__)]
    return np.unique(requests[requests != 0])


def _events_of(sample: SampleRows, signal: Signal) -> SampleRows:
    is_of_template = sample.passing("template", signal.template_id.__eq__)
    return sample.where(is_of_template & sample.passing("service", signal.service.__eq__))

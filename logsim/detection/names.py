"""Finds services' names in text, however they are spelled: `cart`, `CartService` and `shop-cart-svc`."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from enum import IntEnum
from functools import lru_cache

from logsim.rules.calls import TABLE, KnownServer
from logsim.rules.vocabulary import FUNCTION_WORDS
from logsim.rules.words import SLOT_PATTERN

ENDINGS = TABLE.endings.split()
COMMON_WORDS = set(TABLE.common_words.split())
LONGEST_NAME = 6  # words
SHORTEST_PART = 4  # letters

_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+|[^\W\x00-\x7f]+")
_KEY = re.compile(r"[\w.-]+=")
_POD_SUFFIX = re.compile(r"(?:-[0-9a-f]{6,10})?-[0-9a-z]{5}$|-\d+$")


class NameMatch(IntEnum):
    PART = 1  # `product` for productcatalog
    WORD = 2  # `cart` for cartservice; it may also just be a word
    NAME = 3


@lru_cache(1 << 12)
def words_in(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(re.sub(SLOT_PATTERN, " ", text)))


def topics_in(text: str) -> set[str]:
    return (
        {singular(word) for word in words_in(_KEY.sub("", text)) if len(word) >= SHORTEST_PART}
        - FUNCTION_WORDS
        - COMMON_WORDS
    )


def singular(word: str) -> str:
    return word[:-3] + "y" if word.endswith("ies") else word.removesuffix("s") if len(word) > 2 else word


class ServiceNames:
    def __init__(self, services: Collection[str]) -> None:
        self._words = {service: words for service in sorted(services) if (words := words_in(service))}
        shared = {end: _shared([words[end] for words in self._words.values() if len(words) > 1]) for end in (0, -1)}
        self._spellings: defaultdict[str, dict[str, NameMatch]] = defaultdict(dict)
        self._cores: dict[str, str] = {}
        for service, words in self._words.items():
            core = words[len(words) > 1 and words[0] in shared[0] :]
            core = core[:-1] if len(core) > 1 and core[-1] in (*shared[-1], *ENDINGS) else core
            self._cores[service] = stem = _without_ending("".join(core))
            for word in core:
                if len(word) >= SHORTEST_PART:
                    self._spellings[singular(word)][service] = NameMatch.PART
            self._spellings[singular(stem)][service] = NameMatch.WORD
            for name in ("".join(words), stem + "service", stem + "svc"):
                if name != stem or len(words) > 1:
                    self._spellings[singular(name)][service] = NameMatch.NAME

    def in_text(self, text: str) -> Iterator[tuple[str, NameMatch, str]]:
        """Each service that it may name, and by which words. The longest name wins: `order other` is not `order`."""
        words, place = words_in(text), 0
        while place < len(words):
            runs = (words[place : place + length] for length in range(LONGEST_NAME, 0, -1))
            run = next((run for run in runs if singular("".join(run)) in self._spellings), words[place : place + 1])
            spelling, place = singular("".join(run)), place + len(run)
            found = self._spellings.get(spelling, {})
            yield from ((service, likeness, " ".join(run)) for service, likeness in found.items())
            if not found and len(spelling) > SHORTEST_PART:
                yield from (
                    (name, NameMatch.PART, run[0]) for name, core in self._cores.items() if core.startswith(spelling)
                )

    def of_host(self, host: str) -> list[str]:
        """The services that a host's name stands for: `cart`, `cartservice.shop.svc` or the pod `cart-0`."""
        label = host.partition(".")[0]
        if is_public(host):
            return [host] if host in self._words else []
        for name in (label, _POD_SUFFIX.sub("", label)):
            spelling = "".join(words_in(name))
            found = self._spellings.get(singular(spelling)) or self._spellings.get(
                singular(_without_ending(spelling)), {}
            )
            if (best := max(found.values(), default=0)) > NameMatch.PART:
                return [service for service, likeness in found.items() if likeness == best]
        return []

    def of_server(self, server: KnownServer) -> list[str]:
        """The services that are such a server, by their names."""
        for known in (server.names.split(), server.roles.split()):
            if found := [service for service, words in self._words.items() if not set(words).isdisjoint(known)]:
                return found
        return []


def is_public(host: str) -> bool:
    """`api.example.com` is not the service `api`, but `api.shop` and `api.shop.svc.cluster.local` are."""
    return "." in host and (len(ending := host.rpartition(".")[2]) == 2 or ending in TABLE.public_domains.split())


def _shared(affixes: list[str]) -> set[str]:
    return {affix for affix, names in Counter(affixes).items() if names >= max(len(affixes) / 2, 3)}


def _without_ending(name: str) -> str:
    return next((name.removesuffix(end) for end in ENDINGS if name.endswith(end) and len(name) > len(end) + 1), name)

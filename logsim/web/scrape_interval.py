"""How often Prometheus scrapes. A new series must be held at 0 for longer than that, or its first events are missed."""

import time

from flask import request

HEADER = "X-Prometheus-Scrape-Timeout-Seconds"  # a scraper sends it, and a person with curl does not
LONGEST = 150  # seconds; a longer pause is no interval
MARGIN = 1.25
MAX_SCRAPERS = 16


class ScrapeInterval:
    def __init__(self) -> None:
        self._scrapers: dict[str | None, tuple[float, float]] = {}  # the last scrape of each, and the pause before it

    def note_request(self) -> None:
        if request.endpoint == "metrics" and HEADER in request.headers:
            now = time.monotonic()
            recent = {who: own for who, own in self._scrapers.items() if now - own[0] <= LONGEST}
            last, _ = recent.pop(request.remote_addr, (now, 0))
            self._scrapers = dict([*recent.items(), (request.remote_addr, (now, now - last))][-MAX_SCRAPERS:])

    def hold(self, configured: float) -> float:
        """`metrics.hold_new`, or more if a scraper needs it. 0 stays 0."""
        return configured and max([configured, *(MARGIN * pause for _, pause in self._scrapers.values())])

"""Writes what the programs print as a shipper's JSON lines, on a clock that runs faster than the real one."""

import json
import re
import threading
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from typing import TextIO

SPEED = 6
DAY = 86_400

FINE_STAMPS = {
    re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+(?=Z)"): "%Y-%m-%dT%H:%M:%S.%f",  # slog
    re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}"): "%Y-%m-%d %H:%M:%S,%f",  # logging
    re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}"): "%Y-%m-%d %H:%M:%S.%f",  # PostgreSQL
    re.compile(r"\d\d \w{3} \d{4} \d\d:\d\d:\d\d\.\d{3}"): "%d %b %Y %H:%M:%S.%f",  # Redis
}
EPOCH_STAMP = re.compile(r'(?<="time":)\d{13}')  # pino
# Scaled, whole seconds would come in steps, so these take the time at which the line was read.
COARSE_STAMPS = {
    re.compile(r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d"): "%Y/%m/%d %H:%M:%S",  # nginx's errors
    re.compile(r"\d\d/\w{3}/\d{4}:\d\d:\d\d:\d\d"): "%d/%b/%Y:%H:%M:%S",  # access logs
    re.compile(r"(?<=^\[)\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"): "%Y-%m-%d %H:%M:%S",  # gunicorn
}


class Shipper:
    def __init__(self, output: TextIO) -> None:
        self._output = output
        self._began = time.time()
        self._lock = threading.Lock()

    def now(self) -> datetime:
        return self._scaled(time.time())

    def follow(self, service: str, lines: Iterable[str]) -> None:
        for line in lines:
            with self._lock:
                now = self.now()
                record = {"service": service, "time": now.isoformat(), "log": self._restamped(line.rstrip("\n"), now)}
                if not self._output.closed:
                    print(json.dumps(record), file=self._output, flush=True)

    def close(self) -> None:
        """Ends the recording, so that the system's own end is not in it."""
        with self._lock:
            self._output.close()

    def _scaled(self, real: float) -> datetime:
        """The recording begins a day ago, so that it does not run into the future."""
        return datetime.fromtimestamp(self._began - DAY + (real - self._began) * SPEED, UTC)

    def _restamped(self, line: str, now: datetime) -> str:
        for pattern, layout in FINE_STAMPS.items():
            line = pattern.sub(partial(self._fine_stamp, layout), line)
        for pattern, layout in COARSE_STAMPS.items():
            line = pattern.sub(now.strftime(layout), line)
        return EPOCH_STAMP.sub(lambda found: f"{self._scaled(int(found[0]) / 1000).timestamp() * 1000:.0f}", line)

    def _fine_stamp(self, layout: str, found: re.Match[str]) -> str:
        real = datetime.strptime(found[0][:26], layout).replace(tzinfo=UTC)  # %f reads no nanoseconds
        return self._scaled(real.timestamp()).strftime(layout)[: len(found[0])]

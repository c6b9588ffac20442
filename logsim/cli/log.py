"""logsim's own log, on standard error."""

import json
import logging
import time

from logsim.config.schema import Config
from logsim.display import printable
from logsim.mining.secrets import Redactor


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        when = f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(record.created))}.{int(record.msecs):03d}Z"
        level = "warn" if record.levelno == logging.WARNING else record.levelname.lower()
        message = printable(Redactor().redact(super().format(record)))
        if self._as_json:
            return json.dumps({"time": when, "level": level, "msg": message}, ensure_ascii=False)
        return f"{when} {level.upper():5} {message}"


def start_logging(config: Config) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(config.log.format == "json"))
    logging.basicConfig(level=config.log.level.upper(), handlers=[handler], force=True)
    # librdkafka logs each failed attempt; the same failures reach logsim as errors, which it words and spaces out.
    verbose = "debug" in config.kafka.properties or config.log.level == "debug"
    logging.getLogger("logsim.librdkafka").setLevel(logging.DEBUG if verbose else logging.CRITICAL)

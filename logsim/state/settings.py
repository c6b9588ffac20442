"""The `state` and `metrics` sections of the configuration."""

from pathlib import Path
from urllib.parse import quote

from logsim.section import Duration, Positive, Section


class StateSettings(Section, frozen=True):
    directory: str | None = None
    checkpoint_interval: Duration = Duration(1)
    history_by_minute: Duration = Duration(2 * 86400)
    history_by_hour: Duration = Duration(30 * 86400)

    def folder(self, group: str) -> Path:
        if self.directory:
            return Path(self.directory).expanduser()
        from platformdirs import user_state_path  # `mine` needs no state, and starts sooner without this

        return user_state_path("logsim") / quote(group, safe="").replace("..", "%2E%2E")


class MetricsSettings(Section, frozen=True):
    series_budget: Positive = 5_000
    hold_new: Duration = Duration(30)  # two scrapes at Prometheus's usual interval
    keep_superseded: Duration = Duration(15 * 60)
    keep_idle: Duration = Duration(86400)
    max_pinned_values: Positive = 100

"""`python crashing.py STEP run ...` is logsim, killed when it first has counts or offsets at that step."""

import os
import signal
import sys

from logsim.cli.main import main
from logsim.daemon.kafka.commits import Commits
from logsim.state.ledger import Ledger


def die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def crash_at(step: str) -> None:
    def around(owner: type, name: str, applies, before: str, inside: str = "", after: str = "") -> None:
        original = getattr(owner, name)

        def wrapper(self, *arguments):
            due = applies(self, *arguments)
            if due and step == before:
                die()
            if due and step == inside:
                self._store.connection.set_trace_callback(lambda sql: sql == "COMMIT" and die())
            original(self, *arguments)
            if due and step == after:
                die()

        setattr(owner, name, wrapper)

    has_counted = False

    def stores_counts(ledger: Ledger, _) -> bool:
        nonlocal has_counted
        has_counted = has_counted or bool(ledger._reached)
        return bool(ledger._reached)

    def sends_counts(commits: Commits, _) -> bool:
        return has_counted and not commits._in_flight

    around(Commits, "send", lambda commits, _: bool(commits._waiting), "assigned")
    around(Ledger, "store", stores_counts, "counted", "storing")
    around(Commits, "send", sends_counts, "stored", after="commit sent")
    around(Ledger, "confirm", lambda ledger, offsets, *_: bool(offsets), "committed", "confirming", "confirmed")


if __name__ == "__main__":
    crash_at(sys.argv.pop(1))
    main()

from itertools import count

from logsim.query.replica import Health
from logsim.web.limits import RESTS_FOR, giving_way


def test_long_work_rests_only_while_the_daemon_is_behind(monkeypatch):
    rests, healths = [], iter([Health(), Health(is_behind=True), Health()])
    monkeypatch.setattr("time.thread_time", count(0, 1 / 64).__next__)
    monkeypatch.setattr("time.sleep", rests.append)
    rest = giving_way(healths.__next__)
    for _ in range(3):
        rest()
    assert rests == [RESTS_FOR / 64]

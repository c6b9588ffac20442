"""Counts show soon while checkpoints are cheap, and costly ones leave the loop its time."""

import pytest

from logsim.daemon.kafka.checkpointer import gap_after


@pytest.mark.parametrize("costs", [(0.01, 0.01), (0.1, 0.1), (0.01, 5), (5, 0.01)])
def test_while_reading_keeps_up_they_come_at_the_interval(costs):
    assert gap_after(costs, 1, is_behind=False) == 1


@pytest.mark.parametrize("cost", [0.01, 0.1, 0.5])
def test_in_a_backlog_they_take_under_a_twentieth_of_the_time(cost):
    assert cost / gap_after((cost, cost), 1, is_behind=True) < 0.05


def test_however_costly_they_come_within_a_usual_scrape_interval_unless_set_otherwise():
    assert [gap_after((9, 9), interval, is_behind=True) for interval in (1, 60)] == [15, 60]

"""Steps of requests that get slower or go another way, from lines that state no duration."""

import random
import re

import numpy as np
import pytest
from click.testing import CliRunner

from logsim.cli.main import main
from logsim.detection.steps import step_changes
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.lines import decode_lines
from logsim.reading.settings import InputSettings
from logsim.state.file_state import FileState
from logsim.state.sample_rows import SampleRows, sample_of
from logsim.state.source import ALL_TIME, Selection, texts_of
from tests.support.bakery import Bakery, Fault
from tests.support.events import seconds

SINCE = seconds("2027-01-04T09:00")
START, END = SINCE + 190, SINCE + 310


def sampled(lines):
    state = FileState(pipeline := Pipeline(InputSettings(), MiningSettings()), has_history=True)
    for batch in decode_lines(pipeline.decoder, [f"{line}\n".encode() for _, line in lines], SINCE + 86400):
        state.add(batch, pipeline.miner.learn(batch, 0))
    state.finish(())
    sample = sample_of(state.source(), ALL_TIME, Selection())
    return sample, texts_of(state.source(), set(sample.words))


def compared(sample, texts, past=lambda span, ids: SampleRows()):
    is_before = sample.events["time"] < SINCE
    return step_changes(sample.where(is_before), sample.where(~is_before), texts, past)


def lines_with(*faults, minutes=8, **bakery):
    return Bakery(faults, **bakery).lines(SINCE - 300, SINCE + 60 * minutes)


def changes_with(*faults, **options):
    return compared(*sampled(lines_with(*faults, **options)))


def blamed(changes):
    return [(change.change, change.blame.service) for change in changes]


@pytest.mark.parametrize("seed", range(3))
def test_calm_requests_show_no_change(seed):
    assert changes_with(seed=seed) == []


@pytest.mark.parametrize("factor", [2, 4, 100])
def test_a_slow_service_is_one_change_with_its_onset_and_end(factor):
    [change] = changes_with(Fault("slow", "oven", START, END, size=factor))

    assert blamed([change]) == [("slower", "oven")]
    assert (change.onset, change.end) == (pytest.approx(START, abs=15), pytest.approx(END, abs=15))
    assert change.after_value / change.before_value == pytest.approx(factor, rel=0.35)


def test_a_step_has_no_rate_in_the_table():
    lines = "\n".join(line for _, line in lines_with(Fault("slow", "oven", START, size=20)))

    row = CliRunner().invoke(main, ["changes", "-", "--since", "09:00"], input=lines).stdout.splitlines()[-1]

    assert re.match(r"slower +\S+ +still +- +- ", row)


def test_the_reason_counts_the_slowed_steps():
    [change] = changes_with(Fault("slow", "oven", START, size=20))

    assert change.blame.reason.startswith("2 of 2 slowed steps start or end in it; from ")
    assert change.end is None


def test_a_few_slow_minutes_are_found_in_a_long_window_each_time():
    faults = [Fault("slow", "pantry", SINCE + at, SINCE + at + 150) for at in (600, 2400)]

    changes = changes_with(*faults, minutes=60, per_second=0.5)

    assert sorted(change.onset for change in changes) == pytest.approx([fault.start for fault in faults], abs=20)


def test_what_was_as_slow_at_this_time_yesterday_is_no_news():
    sample, texts = sampled(lines_with(Fault("slow", "oven", START, END), Fault("skipped", "pantry", START, END)))
    yesterday = sample.where(np.ones(len(sample), bool))
    yesterday.events["time"] -= 86400

    assert len(compared(sample, texts)) == 2
    assert compared(sample, texts, lambda span, ids: yesterday) == []


def test_two_cohorts_are_compared_and_so_is_one_sample_with_its_own_start():
    sample, texts = sampled(lines_with(Fault("slow", "oven", START)))

    assert blamed(compared(sample, texts, past=None)) == [("slower", "oven")]
    assert blamed(step_changes(SampleRows(), sample, texts, lambda span, ids: SampleRows())) == [("slower", "oven")]


def test_one_slow_instance_in_four_shows_in_the_tail():
    [change] = changes_with(Fault("slow", "oven", START, share=0.25, size=20))

    assert (change.blame.service, change.statistic) == ("oven", "tail")


def test_a_pause_of_a_few_seconds_is_no_slowdown_however_many_requests_it_holds_up():
    assert changes_with(Fault("slow", "oven", START, START + 6, size=20), per_second=8, minutes=5) == []


def test_a_worker_that_is_late_is_slower_though_other_lines_overtake_it():
    [change] = changes_with(Fault("slow", "mailer", START, END, size=400))

    assert blamed([change]) == [("slower", "mailer")]


@pytest.mark.parametrize("kind", ["unreachable", "refuses", "skipped"])
@pytest.mark.parametrize("service", ["pantry", "oven"])
def test_only_the_first_step_that_goes_another_way_is_told(kind, service):
    [change] = changes_with(Fault(kind, service, START, END, share=0.8))

    assert blamed([change]) == [("diverged", service)]
    assert (change.before_value, change.after_value) == (pytest.approx(1, abs=0.1), pytest.approx(0.2, abs=0.1))
    assert change.step_to.service == service
    assert (change.onset, change.end) == (pytest.approx(START, abs=15), pytest.approx(END, abs=15))


def test_requests_that_end_early_have_diverged():
    lines = [(at, line) for at, line in lines_with() if not (START <= at < END and "Receipt" in line)]

    assert blamed(compared(*sampled(lines))) == [("diverged", "mailer")]


def test_what_follows_a_failure_is_no_usual_way():
    lines = lines_with(Fault("unreachable", "oven", 0, share=0.3))
    lines = [(at, line.replace("orders 502", "orders 504") if at > START else line) for at, line in lines]

    assert compared(*sampled(lines)) == []


def test_two_causes_at_one_time_stay_apart():
    changes = changes_with(Fault("slow", "pantry", START, size=10), Fault("refuses", "oven", START, share=0.5))

    assert sorted(blamed(changes)) == [("diverged", "oven"), ("slower", "pantry")]


@pytest.mark.parametrize("drift", [-0.3, -0.03, 0.03, 0.3])
def test_a_clock_that_drifts_changes_nothing(drift):
    assert changes_with(Fault("drifts", "oven", START, size=drift)) == []


@pytest.mark.parametrize(("kind", "change"), [("slow", "slower"), ("refuses", "diverged")])
def test_a_fault_is_found_in_a_service_whose_clock_is_ahead(kind, change):
    assert blamed(changes_with(Fault(kind, "oven", START), clocks={"oven": 0.08})) == [(change, "oven")]


def test_the_order_of_arrival_and_copies_of_lines_do_not_matter():
    lines = lines_with(Fault("slow", "oven", START, END))
    shuffled = lines + [(at, line) for at, line in lines if at > SINCE and "gate" not in line]
    random.Random(0).shuffle(shuffled)

    [change], [expected] = compared(*sampled(shuffled)), compared(*sampled(lines))

    assert (change.signal, change.step_to, change.onset) == (expected.signal, expected.step_to, expected.onset)


def test_a_partition_that_is_behind_ends_no_request():
    sample, texts = sampled(lines_with())
    is_oven = sample.passing("service", "oven".__eq__)
    sample.events = sample.events.copy()
    sample.events["partition"] = is_oven
    newest = sample.events["time"].max()

    assert compared(sample.where(~is_oven | (sample.events["time"] < newest - 70)), texts) == []
    assert blamed(compared(sample.where(~is_oven | (sample.events["time"] < newest - 200)), texts))


def test_a_replica_that_keeps_fewer_requests_ends_none():
    sample, texts = sampled(lines_with(Fault("slow", "pantry", START), per_second=6))
    is_oven = sample.passing("service", "oven".__eq__) & (sample.events["time"] > SINCE + 60)
    thinned = sample.where(is_oven).thinned(sample.where(is_oven).size / 2)
    assert np.all(thinned.events["needed"] > 0)

    assert blamed(compared(SampleRows.joined([sample.where(~is_oven), thinned]), texts)) == [("slower", "pantry")]


@pytest.mark.parametrize("given", ["-", "7f3a9c01d2e45b68"])
def test_no_id_or_one_id_on_every_line_shows_nothing(given):
    lines = lines_with(Fault("refuses", "oven", START))

    assert compared(*sampled([(at, re.sub("[0-9a-f]{32}", given, line)) for at, line in lines])) == []

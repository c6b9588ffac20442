"""Mining a little at a time, on a clock that only the mining moves."""

import random
from collections import Counter

import pytest

from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.mining.slicing import MAX_EVENTS, TURN, Mined, PartitionBatch, TimeSlicer
from logsim.reading.settings import InputSettings


class Rig:
    def __init__(self) -> None:
        self.now, self.seconds_per_event, self.failed = 0.0, 0.0, []
        self.pipeline = Pipeline(InputSettings(), MiningSettings())
        self.slicer = TimeSlicer(self.pipeline, lambda run, _: self.failed.append(run.offsets), lambda: self.now)
        self.turns: list[float] = []
        learn = self.pipeline.miner.learn

        def slowly(batch, now):
            self.now += self.seconds_per_event * len(batch)
            if any("poison" in message for message in batch.messages()):
                raise ZeroDivisionError
            return learn(batch, now)

        self.pipeline.miner.learn = slowly

    def give(self, values: list[bytes | None], topic: str = "logs") -> None:
        size, offsets = sum(map(len, filter(None, values))), list(range(len(values)))
        self.slicer.extend([PartitionBatch((topic, 0), values, values, offsets, size, len(values))])

    def finish(self) -> list[Mined]:
        mined = []
        while self.slicer.is_busy:
            began = self.now
            mined += self.slicer.turn(0)
            self.turns.append(self.now - began)
        return mined


def record_of(lines: int) -> bytes:
    return b"".join(b'{"msg":"oven %d is hot"}\n' % number for number in range(lines))


@pytest.mark.parametrize("seed", range(5))
def test_turns_are_short_and_every_record_comes_out_once_whole_and_in_order(seed):
    chance, rig = random.Random(seed), Rig()
    rig.seconds_per_event = chance.choice([0.001, 0.01, 0.05])
    sizes = chance.choices([1, 2, 150, 2000], [20, 5, 3, 1], k=40)
    rig.give([record_of(size) for size in sizes])
    mined = rig.finish()
    assert max(rig.turns) <= 2 * TURN
    assert [offset for one in mined for offset in one.records.offsets] == list(range(40))
    for one in mined:
        assert len(one.templates) == len(one.batch) == sum(sizes[offset] for offset in one.records.offsets)
        assert one.records.end == one.records.offsets[-1] + 1


def test_lines_that_suddenly_turn_slow_cost_one_long_turn_of_bounded_events():
    rig = Rig()
    rig.give([record_of(1)] * 2000)
    rig.finish()
    rig.seconds_per_event = 0.05
    rig.give([record_of(3000)])
    rig.finish()
    *others, longest = sorted(rig.turns)
    assert (longest, max(others) <= 2 * TURN) == (pytest.approx(MAX_EVENTS * 0.05), True)


def test_nothing_comes_out_of_a_partition_that_was_given_up_halfway_through_a_record():
    rig = Rig()
    rig.seconds_per_event = 0.01
    rig.give([record_of(500), b""], "gone")
    rig.give([b"oven 1 is hot"], "kept")
    assert not list(rig.slicer.turn(0))
    rig.slicer.forget([("gone", 0)])
    assert [(one.records.partition[0], one.counters) for one in rig.finish()] == [("kept", {})]


def test_a_record_that_trips_a_bug_is_skipped_and_the_rest_are_counted_once():
    rig = Rig()
    rig.give([record_of(1)] * 2000)
    rig.finish()
    rig.give([b"oven 1 is hot", None, b"oven 3 is poison", b"oven 2 is hot", b""])
    mined = rig.finish()
    assert (rig.failed, sum(len(one.templates) for one in mined), mined[-1].records.end) == ([[2]], 2, 5)
    skipped = sum((Counter(one.counters) for one in mined), Counter())
    assert skipped == {("skipped", reason): 1 for reason in ("tombstone", "failed", "empty")}

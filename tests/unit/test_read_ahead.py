"""Files and records give the same results on any number of threads."""

import gzip
import json
import random
import threading
from collections import Counter

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from logsim.cli import file_mining, files
from logsim.cli.main import main
from logsim.cores import usable_cores
from logsim.kernel.reading import gil_takes
from logsim.kernel.scan import is_utf8
from logsim.mining import slicing
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.mining.slicing import PartitionBatch, TimeSlicer
from logsim.reading import ahead, threads
from logsim.reading.decoder import Decoder
from logsim.reading.lines import decode_lines
from logsim.reading.settings import InputSettings

NOW = 1_800_000_000
FRAME = "\n\tat shop.Till.open(Till.java:7)"
SETTINGS = InputSettings(labels=("host",), max_services=30, max_label_values=9, drop=("health check",))


def usual_event(draw):
    number, stamp = draw.randrange(1000, 9999), f"2027-01-04 08:15:{draw.randrange(60):02}"
    return draw.choice(
        [
            f"{stamp} INFO sold {number} loaves",
            f"{stamp} ERROR no sale\njava.io.IOException: till {number} is stuck{FRAME * draw.randint(1, 30)}",
            f'ts={stamp.replace(" ", "T")}Z level=warn msg="oven is slow" err="door {number} is open"',
            json.dumps({"time": stamp, "msg": f"baked\t{number}", "stack": f"a.ColdError: oven {number}{FRAME}"}),
            f'10.0.0.7 - - [04/Jan/2027:08:15:02 +0000] "GET /loaves/{number} HTTP/1.1" 503 {number}',
        ]
    )


def awkward_event(draw):
    """What depends on the events above it, is skipped, or needs Python."""
    name = "".join(draw.choices("bdfgk", k=3))
    return draw.choice(
        [
            f"{draw.choice(['13/01', '01/02', '02/01', '01/31', '31/01'])}/2027 10:00:00 INFO which month is it",
            json.dumps({"service": name, "host": name[:2], "msg": "opened"}),
            json.dumps({"tray": name, "weight": 3}),
            f"\x1b[31mERROR\x1b[0m cafe\u0301 {name} is shut",
            f'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError: {name}',
            "a health check passed",
            "\0\1\2\3\4\5\6 x",
            "",
        ]
    )


def mixed_text(seed):
    draw = random.Random(seed)
    return "".join(draw.choice([usual_event, awkward_event])(draw) + "\n" for _ in range(1500)).encode()


def in_chunks(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


@pytest.fixture
def adopted(monkeypatch):
    """Threads read even a short text. Gives the batches of theirs that were used."""
    batches, adopt = [], threads.Draft.adopt
    monkeypatch.setattr(threads.Draft, "adopt", lambda self, *rest: batches.append(self.batch) or adopt(self, *rest))
    monkeypatch.setattr(ahead, "HEAD", 300)
    monkeypatch.setattr(slicing, "WORTH_A_THREAD", 1000)
    for name, value in {"FIRST_BYTES": 0, "BYTES_FOR_A_CALL": 0, "MAX_NAMES": 20}.items():
        monkeypatch.setattr(threads, name, value)
    return batches


def read(chunks, cores):
    decoder = Decoder(SETTINGS, str)
    batches = [
        (batch.messages(), batch.origins(), batch.labels(), batch.times(), batch.sizes(), batch.sources())
        for batch in decode_lines(decoder, chunks, NOW, ahead.ReadAhead(SETTINGS, cores))
    ]
    return batches, decoder.skipped, decoder.labels.given_since(-1)


@pytest.mark.parametrize("cores", [2, 3, 8])
@pytest.mark.parametrize("seed", range(3))
def test_the_batches_are_those_of_one_thread(adopted, cores, seed):
    chunks = in_chunks(mixed_text(seed), 3000)
    expected = read(chunks, 1)
    assert not adopted
    assert read(chunks, cores) == expected
    assert len(chunks) / 3 < len(adopted) < len(chunks)  # some pieces start in a long trace, and are read again


def test_a_stretch_without_times_does_not_lose_the_order_of_day_and_month(adopted):
    lines = [b"31/01/2027 10:00:00 INFO sold\n", *[b"INFO sold\n"] * 3000, b"01/02/2027 10:00:00 INFO sold\n"]
    chunks = in_chunks(b"".join(lines * 2), 1100)
    batches, *_ = read(chunks, 2)
    times = [time for batch in batches for time in batch[3] if time]
    assert [time - times[0] for time in times] == [0, 86400] * 2
    assert len(adopted) > len(chunks) * 0.8


def test_mine_prints_the_same(adopted, monkeypatch, tmp_path):
    (path := tmp_path / "app.log").write_bytes(mixed_text(7))
    monkeypatch.setattr(files, "CHUNK_BYTES", 5000)

    def printed(cores):
        monkeypatch.setattr(file_mining, "usable_cores", lambda: cores)
        return [CliRunner().invoke(main, ["mine", str(path), "--output", form]).output for form in ("json", "events")]

    assert printed(1) == printed(4)
    assert adopted


def polls_of(seed):
    """Each has a few partitions' batches, large and small, with records that are no text."""
    draw, ends = random.Random(seed), Counter()
    odd = [None, b"caf\xe9 is shut", gzip.compress(b"INFO zipped"), b"x" * 20_000]

    def batch(partition):
        events = (draw.choice([usual_event, awkward_event])(draw).encode() for _ in range(draw.choice([2, 40])))
        values = [*events, draw.choice(odd)]
        start, ends[partition] = ends[partition], ends[partition] + len(values)
        offsets, size = list(range(start, ends[partition])), sum(map(len, filter(None, values)))
        return PartitionBatch(("logs", partition), values, values, offsets, size, ends[partition])

    return [[batch(partition) for partition in draw.sample(range(3), draw.randrange(4))] for _ in range(60)]


class Consumer:
    """Drives a slicer as the daemon does with a backlog."""

    def __init__(self, thread_count):
        self.pipeline, self.failed = Pipeline(SETTINGS, MiningSettings()), []
        self.slicer = TimeSlicer(
            self.pipeline, lambda records, _: self.failed.extend(records.offsets), lambda: 0, thread_count
        )
        self.events, self.counters = [], Counter()

    def take(self, polls):
        for batches in polls:
            self.slicer.extend(batches, NOW, has_backlog=True)
            for mined in self.slicer.turn(NOW):
                batch, records = mined.batch, mined.records
                places = [(records.partition[1], records.offsets[origin]) for origin in batch.origins()]
                ids = [template.id for template in mined.templates]
                self.events += zip(places, batch.messages(), ids, batch.labels(), batch.sizes(), strict=True)
                self.counters.update({(records.partition, key): amount for key, amount in mined.counters.items()})
        return self


@pytest.mark.parametrize("count", [1, 8])
@pytest.mark.parametrize("seed", range(3))
def test_a_backlog_is_mined_as_by_one_thread_and_an_empty_poll_leaves_nothing_waiting(adopted, count, seed):
    alone = Consumer(0).take(polls_of(seed))
    assert not adopted
    helped = Consumer(count).take([*polls_of(seed), []])
    assert (helped.events, helped.counters) == (alone.events, alone.counters)
    assert len(adopted) > 20


def test_records_that_threads_hold_are_forgotten_with_their_partition(adopted):
    polls = [batches for batches in polls_of(0) if len(batches) == 3 and batches[0].size > 1000]
    consumer = Consumer(2).take(polls)
    mined_before = len(consumer.events)
    consumer.slicer.forget([("logs", 1)])
    assert {partition for (partition, _), *_ in consumer.take([[]]).events[mined_before:]} == {0, 2}


def test_threads_follow_new_drop_patterns(adopted):
    consumer = Consumer(2).take([*polls_of(0), []])
    consumer.pipeline.use(replace(SETTINGS, drop=("loaves",)), MiningSettings(), NOW)
    consumer.events.clear()
    adopted.clear()
    messages = " ".join(event[1] for event in consumer.take([*polls_of(1), []]).events)
    assert (bool(adopted), "loaves" in messages, "health check" in messages) == (True, False, True)


def test_a_batch_that_trips_a_bug_in_a_thread_is_read_again(adopted, monkeypatch):
    monkeypatch.setattr(threads.ThreadDecoder, "draft", lambda *_: 1 / 0)
    helped = Consumer(2).take([*polls_of(0), []])
    assert (helped.events, helped.failed) == (Consumer(0).take(polls_of(0)).events, [])


def test_a_small_file_starts_no_thread():
    before = set(threading.enumerate())
    settings = InputSettings()
    chunks = in_chunks(b"INFO sold\n" * 50_000, 50_000)
    assert list(decode_lines(Decoder(settings, str), chunks, NOW, ahead.ReadAhead(settings, 4)))
    assert set(threading.enumerate()) <= before


def test_usual_events_need_no_python_once_their_kinds_are_known():
    draw, decoder, calls = random.Random(1), Decoder(InputSettings(), str), []
    for _ in range(2):
        text, before = "".join(usual_event(draw) + "\n" for _ in range(2000)).encode(), gil_takes()
        assert sum(map(len, decode_lines(decoder, [text], NOW))) == 2000
        calls.append(gil_takes() - before)
    assert calls[0] > 10
    assert calls[1] < 2000 / 10  # two kinds may share a place in a cache


def test_utf8_is_what_python_can_decode():
    draw = random.Random(1)
    pieces = [
        b"a",
        b"b" * 33,
        *(bytes([byte]) for byte in bytes.fromhex("80 8f 90 9f a0 bf c0 c2 df e0 ed ef f0 f4 f5")),
    ]
    pieces += [character.encode() for character in "\x80\u07ff\u0800\ud7ff\ue000\U00010000\U0010ffff"]
    for _ in range(50_000):
        text = b"".join(draw.choices(pieces, k=draw.randrange(6)))
        assert is_utf8(text) == (text.decode(errors="ignore").encode() == text), text


@pytest.mark.parametrize(
    ("written", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "1600000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "100000"}, 2),
    ],
)
def test_a_containers_limit_counts(monkeypatch, tmp_path, written, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in written.items():
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == cores

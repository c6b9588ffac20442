"""What the sample chooses, how much it keeps, and what it never holds."""

import json
import random
import re
import sqlite3
import zlib
from collections import Counter
from contextlib import closing

import numpy as np
import pytest
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData

from logsim.kernel.counting import (
    BURST,
    CHOSEN_IN_A_MINUTE,
    LINES_OF_A_REQUEST,
    LONG_BACKLOG,
    MAX_MINUTES,
    request_hash,
)
from logsim.state import sample_table
from logsim.state.database import FILE_NAME, writing
from logsim.state.sample_rows import sample_of
from logsim.state.sample_table import FULL, LOOSE, MOST_BYTES, THIN, THINNEST
from logsim.state.source import ALL_TIME, DAY, HOUR, Selection
from logsim.state.stored import StoredSource
from tests.support import ROOT, secret_lines
from tests.support.books import Books
from tests.support.events import seconds

NOW = seconds("2027-01-04T09:00")
ID = "4bf92f3577b34da6a3ce929d0e0e4736"
UUID = "4BF92F35-77B3-4DA6-A3CE-929D0E0E4736"


class Sampling(Books):
    def __init__(self, connection, **settings):
        super().__init__(connection, NOW, **settings)
        self.connection = connection

    def add(self, lines, now=NOW, times=None, topic="logs"):
        self.count(lines, now, topic, times or [now] * len(lines))
        self.checkpoint(now)
        return self

    def sample(self, span=ALL_TIME):
        return sample_of(StoredSource(self.connection), span, Selection())

    def stored(self, query):
        return self.connection.execute(query).fetchall()


@pytest.fixture
def daemon(tmp_path):
    """Makes one with these settings. The same name again is a restart."""
    opened = {}

    def make(name="own", **settings):
        if name not in opened:
            connection = (state := writing(tmp_path / name)).__enter__()
            connection.execute("PRAGMA synchronous = OFF")
            opened[name] = state, connection
        return Sampling(opened[name][1], **settings)

    yield make
    for state, _ in opened.values():
        state.__exit__(None, None, None)


def requests(count, seed=0):
    draw = random.Random(seed)
    ids = (f"{draw.getrandbits(64):016x}" for _ in range(count))
    return [f"INFO {said} trace_id={key}" for key in ids for said in ("tray in", "oven hot", "tray out")]


def by_hash(sample, level=0):
    """The number of lines of each request that was chosen for its id, and reaches this level."""
    events = sample.events
    return Counter(events["request"][events["rarity"] >= max(events["needed"].max(), level)].tolist())


def otlp_protobuf():
    data = LogsData()
    data.resource_logs.add().scope_logs.add().log_records.add(trace_id=bytes.fromhex(ID)).body.string_value = "baked"
    return data.SerializeToString()


@pytest.mark.parametrize(
    "record",
    [
        json.dumps({"msg": "baked", "trace_id": ID}),
        json.dumps({"msg": "baked", "ctx": {"correlationId": UUID}}),
        json.dumps({"msg": "baked", "trace": {"id": ID}}),
        json.dumps({"msg": "baked", "headers": {"x-request-id": [ID]}}),
        json.dumps({"msg": "baked", "span_id": "00f067aa0ba902b7", "traceparent": f"00-{ID}-00f067aa0ba902b7-01"}),
        json.dumps({"log": json.dumps({"msg": "baked", "requestId": ID}) + "\n", "stream": "stdout"}),
        json.dumps({"log": f"08:15:02.117 INFO [traceId={ID}] baked\n", "stream": "stdout"}),
        json.dumps({"msg": "baked", "exception_stacktrace": "0x7f3a11c2", "request_id": ID}),
        f'level=info msg="baked" request_id="{UUID}"',
        f"2027-01-04 08:59:02.117 9 INFO oven.api [req-{UUID.lower()} - -] baked",
        f"2027-01-04 08:59:02.117  INFO [oven,{ID},00f067aa0ba902b7] 9 --- [exec-1] b.Oven : baked",
        f'<14>1 2027-01-04T08:59:02Z vm oven 9 - [meta trace_id="{ID}"] baked',
        f"INFO baked for request id: {ID}.",
        json.dumps(
            {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"traceId": ID, "body": {"stringValue": "b"}}]}]}]}
        ),
        otlp_protobuf(),
    ],
)
def test_a_request_has_one_hash_however_its_id_is_written(daemon, record):
    assert daemon().add([record] * 2).sample().events["request"].tolist() == [request_hash(ID)] * 2


@pytest.mark.parametrize("record", ['{"msg":"baked","job":{"ref":"%s"}}', '{"msg":"baked","job.ref":"%s"}'])
def test_the_users_own_field_comes_first(daemon, record):
    line = record.replace("{", '{"trace_id":"77aa12","other":{"ref":"90c1d2"},', 1) % ID

    assert daemon(input__request_field="job.ref").add([line]).sample().events["request"].tolist() == [request_hash(ID)]


def test_the_users_own_field_is_not_the_end_of_another_name(daemon):
    sample = daemon(input__request_field="id").add([f"INFO baked tray_id={'7' * 32} id={ID}"]).sample()

    assert sample.events["request"].tolist() == [request_hash(ID)]


def test_an_id_is_found_in_a_series_whose_first_events_have_none(daemon):
    lines = ['{"msg":"baked"}'] * 5 + [f'{{"msg":"baked","trace_id":"{number}"}}' for number in range(1000, 1100)]

    assert np.count_nonzero(daemon().add(lines).sample().events["request"]) > 95


def test_replicas_with_unequal_loads_keep_the_same_whole_requests(daemon):
    lines = requests(6000)
    random.Random(0).shuffle(lines)
    whole = daemon().add(lines).sample()
    parts = [daemon("a").add(lines[:3000]).sample(), daemon("b").add(lines[3000:], topic="other").sample()]
    joined = type(whole).joined(parts)
    level = max(whole.events["needed"].max(), joined.events["needed"].max())

    assert [part.events["needed"].max() > 0 for part in parts] == [False, True]
    assert by_hash(joined, level) == by_hash(whole, level)
    assert set(by_hash(whole).values()) == {3}


def test_a_replay_in_other_batches_keeps_the_same_events_without_ids(daemon):
    lines = [f"INFO tray {number} is out" for number in range(12_000)]
    once, again = daemon().add(lines), daemon("again")
    for start in range(0, len(lines), 700):
        again.add(lines[start : start + 700])

    assert sorted(once.sample().events["offset"]) == sorted(again.sample().events["offset"])
    assert once.sample().weights().sum() == pytest.approx(len(lines), rel=0.1)


@pytest.mark.parametrize("share", [0.5, 0.05])
def test_thinning_keeps_requests_whole_and_rare_lines(daemon, share):
    sample = daemon().add([*requests(1200, 1), "ERROR the oven caught fire"]).sample()

    thinned = sample.thinned(share * sample.size)

    assert thinned.size <= share * sample.size
    assert set(by_hash(thinned).values()) == {3}
    assert thinned.passing("level", "error".__eq__).any()
    assert thinned.weights().sum() == pytest.approx(len(sample), rel=3 / len(by_hash(thinned)) ** 0.5)


def test_one_id_on_every_line_counts_as_none(daemon):
    events = (sample := daemon().add([f"INFO tray out trace_id={ID}"] * 30_000).sample()).events

    assert np.count_nonzero(events["request"]) <= LINES_OF_A_REQUEST
    assert len(events) < 3 * CHOSEN_IN_A_MINUTE
    assert sample.weights().sum() == pytest.approx(30_000, rel=0.1)


def test_a_minute_is_bounded_with_ten_thousand_keys(daemon):
    draw = random.Random(0)
    keys = ["".join(draw.choices("abcdefgh", k=40)) for _ in range(10_000)]
    lines = [json.dumps({"msg": "baked"} | dict.fromkeys(draw.sample(keys, 40), 7)) for _ in range(1500)]

    books = daemon().add(lines).add(["INFO later"], NOW + 60)

    sizes = dict(books.stored(f"SELECT tier, size FROM sample WHERE start = {NOW}"))
    assert sizes
    assert all(size <= MOST_BYTES[tier] for tier, size in sizes.items())


def test_random_times_cost_a_bounded_amount_and_leave_the_present_whole(daemon):
    draw, books = random.Random(0), daemon()
    for second in range(4):
        books.add(requests(1000, second), NOW + second, [NOW - draw.uniform(600, 20 * DAY) for _ in range(3000)])
    books.add(requests(500, 9), NOW + 5)

    assert books.stored("SELECT count(*) FROM sample")[0][0] < BURST / 40
    assert len(books.sample((NOW, NOW + 60))) == 1500


def test_a_busy_backlog_gets_fewer_rows_the_older_it_is_and_a_small_one_is_kept_whole(daemon):
    busy, small = daemon("busy"), daemon("small")
    for age in range(63, 59, -1):
        busy.add(["INFO tray out"] * 8000, times=[NOW - 60 * age] * 8000)
        small.add(["INFO tray out"] * 1000, times=[NOW - 60 * age] * 1000)

    assert 20 < len(busy.sample((NOW - HOUR, NOW))) < 200
    assert len(small.sample()) == 4000


def test_a_crowd_of_other_minutes_gives_the_present_no_new_budget(daemon):
    books = daemon()
    for turn in range(5):
        books.count(["INFO tray out"] * 5000, NOW, times=[NOW] * 5000)
        books.count(["INFO tray in"] * MAX_MINUTES, NOW, times=[NOW - DAY - 60 * n for n in range(MAX_MINUTES)])
        books.checkpoint(NOW + turn / 10)

    assert CHOSEN_IN_A_MINUTE < len(books.sample((NOW, NOW + 60))) < 3 * CHOSEN_IN_A_MINUTE


def test_a_long_backlog_is_kept_whole_at_its_end(daemon):
    books = daemon()
    for age, backlog in ((600, 10 * LONG_BACKLOG), (60, 1000)):
        books.ledger.follow_backlog(backlog)
        books.add(["INFO tray out"] * 3000, times=[NOW - 60 * age] * 3000)

    assert 0 < len(books.sample((0, NOW - HOUR))) < 1500
    assert len(books.sample((NOW - HOUR, NOW))) == 3000


def test_copies_get_thinner_with_age_and_then_go(daemon):
    books, tiers = daemon().add(requests(1000)), []
    for age in (60, 7 * HOUR, 3 * DAY, 31 * DAY):
        books.add(["INFO later"], NOW + age).add(["INFO later"], NOW + age + 60)
        tiers.append([tier for (tier,) in books.stored(f"SELECT tier FROM sample WHERE start = {NOW} ORDER BY 1")])
        assert set(by_hash(sample).values()) == {3} if len(sample := books.sample((NOW, NOW + 60))) else not tiers[-1]

    assert tiers == [[FULL, THIN, THINNEST], [THIN, THINNEST], [THINNEST], []]


def test_a_late_event_joins_its_minute_and_a_restart_loses_none(daemon):
    daemon().add(requests(100)).add(["INFO later"], NOW + 60).add(["INFO late"], NOW + 70, [NOW + 59])

    books = daemon().add(["INFO later"], NOW + 130)

    assert len(books.sample((NOW, NOW + 60))) == 301
    assert not books.stored(f"SELECT 1 FROM sample WHERE (tier, start) = ({LOOSE}, {NOW})")


def test_a_checkpoint_that_is_dropped_leaves_no_rows(daemon):
    books = daemon().add(requests(10))
    books.count(requests(10, 1), NOW + 1)
    books.ledger.store(NOW + 1)
    assert len(books.sample()) == 30

    books.ledger.drop(("logs", 0), 30)
    books.checkpoint(NOW + 2)

    assert (len(books.sample()), books.stored("SELECT * FROM pending")) == (30, [])


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_an_earlier_releases_state_starts_with_an_empty_sample(daemon, tmp_path, release):
    (tmp_path / "own").mkdir()
    statements = (ROOT / f"tests/fixtures/known-by-{release}.sql").read_text(encoding="utf-8")
    with closing(sqlite3.connect(tmp_path / "own" / FILE_NAME)) as old:
        old.executescript(re.sub(r" STRICT,?| ANY", "", statements))  # which an older SQLite refuses

    assert len(daemon().sample()) == 0
    assert len(daemon().add(requests(5)).sample()) == 15


def all_bytes(books, folder):
    """The state's files, and the sample unpacked. Pending rows are stored as they are."""
    unpacked = [zlib.decompress(blob) for (blob,) in books.stored("SELECT rows FROM sample")]
    return b"\n".join([*unpacked, *(path.read_bytes() for path in folder.iterdir())])


PRIVATE = {
    "amy.marzipan@example.org": ["to", "contact", "note", "email"],
    "203.0.113.77": ["peer", "addr", "from", "upstream"],
    "2001:db8::7a:77": ["peer", "from"],
    "4111111111111111": ["card", "ref"],
    "GB82WEST12345698765432": ["ref", "iban"],
    "+44 20 7946 0958": ["phone", "mobile"],
    "marzipan": ["password", "api_key", "token", "user", "customer_name", "authorization", "session"],
    "https://amy:marzipan@db.internal/orders": ["url", "target"],
    "/users/marzipan": ["path", "target"],
}


def private_lines(draw):
    """Each comes often enough to recur."""
    for value, keys in PRIVATE.items():
        for key in keys:
            fields = {key: value, "took_ms": 12}
            yield draw.choice(
                [
                    json.dumps({"msg": "baked", "level": "error"} | fields),
                    json.dumps({"msg": "served", "details": fields}),
                    json.dumps({"log": json.dumps({"msg": "boxed"} | fields), "stream": "stdout"}),
                    f'level=warn msg=sliced {key}="{value}" took=12ms',
                ]
            )
    for value in list(PRIVATE)[:5]:
        yield json.dumps({"msg": "tallied", "totals": {value: 3}})
    for value in list(PRIVATE)[:5]:
        yield f"ERROR could not reach {value} in 12ms"
    yield from (sample.line for sample in secret_lines.SECRETS)


@pytest.mark.parametrize("seed", range(3))
def test_the_state_holds_no_secret_and_no_persons_data(daemon, tmp_path, seed):
    draw, books = random.Random(seed), daemon()
    lines = [*private_lines(draw), '{"msg":"proved","flour":"buckwheat"}']
    for minute in range(3):
        books.add(draw.sample(lines * 4, 4 * len(lines)), NOW + 60 * minute)
    books.count(lines, NOW + 180)
    books.ledger.store(NOW + 180)

    stored = all_bytes(books, tmp_path / "own").lower()

    assert b"buckwheat" in stored
    assert [value for value in [*PRIVATE, "杏仁"] if value.lower().encode() in stored] == []


def test_a_persons_name_is_not_stored_under_any_key(daemon):
    names = ["Rye Marzipan", "Zofia van der Berg", "amy", "priya.nair", "JohnOakes77", "zhangwei", "张伟"]
    others = ["buckwheat", "Credit Card", "Bad Gateway", "eu-west", "PayPal", "支付宝"]
    lines = [json.dumps({"msg": "packed", "picked": value}) for value in names + others] * 6

    words = daemon().add(lines).add(lines, NOW + 60).sample().words

    assert [value for value in names + others if value in words] == others


def test_a_number_that_another_field_shows_to_be_a_secret_is_not_stored(daemon):
    settings = [("TRAYS", 12)] * 3 + [("DB_PASSWORD", 482133)]
    lines = [json.dumps({"msg": "set", "name": name, "value": str(value)}) for name, value in settings]

    assert set(daemon().add(lines).sample().values["number"].tolist()) == {12}


def test_a_secret_number_is_not_stored_under_a_name_that_was_harmless_before(daemon):
    lines = ['{"msg":"baked","echo":7}', '{"msg":"baked","otp":"482913","echo":482913}']

    assert daemon().add(lines).sample().values["number"].max() == 7


@pytest.mark.parametrize(
    "line",
    [
        '{"msg":"set","email":"amy@example.org","name":"DB_PASSWORD","value":"482913"}',
        '{"msg": "set", "email": "amy@example.org", "name": "pin", "value": 482913}',
        '{"msg":"set","email":"amy@example.org","name":"trays","value":482913,"otp":"482913"}',
        '{"msg":"set","email":"amy@example.org","name":"%70in","value":482913}',
        '{"msg":"set","email":"amy@example.org","name":"rx","value":482913}',
    ],
)
def test_a_secret_number_is_not_stored_after_harmless_ones_as_long(daemon, line):
    usual = [f'{{"msg":"set","email":"amy@example.org","name":"trays","value":{100_000 + n}}}' for n in range(9)]

    sample = daemon(mining__secrets=[r'"rx","value":\d+']).add([*usual, line]).sample()

    assert len(np.unique(sample.events["template"])) == 1
    assert sample.values["number"].tolist() == [100_000 + n for n in range(9)]


@pytest.mark.parametrize("word", ["verification", "reset", "postal"])
def test_a_number_is_not_stored_when_the_word_before_its_key_makes_it_private(daemon, word):
    line = "level=info msg=set email=amy@example.org {}code={}"
    lines = [*(line.format("", 100_000 + n) for n in range(9)), line.format(f"{word} ", 482913)]

    assert daemon().add(lines).sample().values["number"].tolist() == [100_000 + n for n in range(9)]


def test_the_same_url_is_stored_under_the_name_of_each_slot_that_has_it(daemon):
    lines = [f"INFO {word} https://oven.internal/a" for word in ("fetching", "serving") for _ in range(8)]

    sample = daemon().add(lines).sample()

    found = {(sample.words[name], sample.words[word]) for name, word in sample.values[["name", "word"]].tolist()}
    assert found >= {("fetching", "oven.internal"), ("serving", "oven.internal")}


def test_a_host_is_stored_only_if_it_recurs_and_is_no_secret_and_not_on_the_internet(daemon):
    hosts = ["oven-1", "hidden", "203.0.113.77"] * 4 + ["amys-phone"]
    books = daemon(mining__secrets=['"host": "[a-z]+"'])

    sample = books.add([json.dumps({"msg": "baked", "host": host}) for host in hosts]).sample()

    assert set(hosts).intersection(sample.words) == {"oven-1"}


def test_a_value_that_does_not_recur_is_not_stored(daemon):
    lines = [json.dumps({"msg": "baked", "flour": flour}) for flour in ["rye"] * 5 + ["quinoa"] * 2]

    assert {"rye", "quinoa"}.intersection(daemon().add(lines).sample().words) == {"rye"}


@pytest.mark.parametrize("restarts", [False, True])
def test_a_new_secret_pattern_hides_the_old_rows_at_once_and_cleans_them_bit_by_bit(
    daemon, tmp_path, monkeypatch, restarts
):
    monkeypatch.setattr(sample_table, "WORK_IN_A_CHECKPOINT", 30_000)
    books, lines = daemon(), ['{"msg":"baked","recipe":"rx-marzipan","took_ms":12}'] * 9
    for minute in range(20):
        books.add(lines, NOW + 60 * minute)
    books.count(lines, now := NOW + 1200)
    books.ledger.store(now)
    assert "rx-marzipan" in books.sample().words

    books.reload(now, mining__secrets=["rx-[a-z]+"])

    assert 0 < len(books.sample()) < 180
    for second in range(1, 12):
        assert "rx-marzipan" not in books.sample().words
        books = daemon(mining__secrets=["rx-[a-z]+"]) if restarts else books
        books.add(lines, now + second, [NOW + 60 * second] * 9)
    books.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert b"marzipan" not in all_bytes(books, tmp_path / "own")
    assert np.count_nonzero(books.sample().values["number"] == np.float32(0.012)) >= 9 * 21

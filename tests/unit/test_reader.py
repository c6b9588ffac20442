"""Lines in, and the page's and the commands' answers out."""

import pytest

from logsim import hamming
from logsim.detection.marks import Lead
from logsim.kernel.mining import template_id
from logsim.query.examples import sources_of
from logsim.query.overviews import all_events, changes, overview
from logsim.query.ranges import Range
from logsim.query.responses import Listing, UnknownTemplate
from logsim.state.database import writing
from tests.support.books import Books
from tests.support.state import LEDGER, NAMES, POOL, listed, opened, state_in, write_shop

NOW = 1_800_000_030.0
ORDER, MAIL = "Order <NUM> placed", "Sent the weekly mail to <*>"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    write_shop(folder := tmp_path_factory.mktemp("state"), NOW)
    with opened(folder, NOW) as reader:
        yield reader


def texts(reader, **listing):
    return [found.template for found in listed(reader, **listing)]


def new_in(folder, now):
    with opened(folder, now) as reader:
        return [found.template for found in listed(reader()) if found.new]


def test_counts_add_up_to_the_events(shop):
    found, totals = listed(shop()), overview(shop())
    assert (totals["templates"], totals["events"]) == (len(found), sum(template.count for template in found))
    assert (found[0].template, found[0].level, found[0].services) == (ORDER, "error", {"shop": 1021, "till": 1})
    assert (totals["new"], totals["surging"]) == (1, 1)


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("LOCKED ledger", [LEDGER]),
        ("运单", ["订单 <NUM> 已生成运单"]),
        ("éCHEC", ["Échec évité for <NUM>% of rows"]),
        ("%", ["Échec évité for <NUM>% of rows"]),
        ("<*>", [MAIL]),
        ("L_dger", []),
        ("é*t", []),
        ("' UNION 1 --", []),
        ("amy", []),
        ("12345", []),
        ("TILL", [ORDER, f"{ORDER} today"]),
        ("warn", [POOL]),
        ("till error", [ORDER]),
        ("mail error", []),
        ("error locked", [LEDGER]),
        ('"is locked"', [LEDGER]),
        ("“LEDGER  is”", [LEDGER]),
        ('"locked is"', []),
        ("订单，运单", ["订单 <NUM> 已生成运单"]),
        ("订单,运单。", ["订单 <NUM> 已生成运单"]),
        ("ｌｅｄｇｅｒ", [LEDGER]),
        ("exhausted after 17", [POOL]),
        ("2027-01-15 08:00:01,123 WARN Pool exhausted after 9 tries", [POOL]),
        ('{"level": "info", "msg": "Sent the weekly mail to zoe"}', [MAIL]),
        ("INFO 订单 77 已生成运单", ["订单 <NUM> 已生成运单"]),
        ("INFO Sent the weekly bill to zoe", []),
        (template_id(LEDGER)[:8], [LEDGER]),
        (template_id("Sent the weekly mail to amy"), [MAIL]),
    ],
)
def test_search(shop, search, expected):
    assert texts(shop(search=search)) == expected


def test_a_filter_counts_only_its_own_events(shop):
    (found,) = listed(shop(["till"], ["error"]))
    assert (found.template, found.count) == (ORDER, 1)


@pytest.mark.parametrize(
    ("sort", "first"),
    [
        ("notable", [LEDGER, POOL, ORDER]),
        ("count", [ORDER, POOL, MAIL]),
        ("bytes", [POOL, ORDER, MAIL]),
        ("recent", [ORDER, POOL, MAIL]),
        ("first_seen", [LEDGER]),
        ("last_seen", [ORDER, POOL, LEDGER]),
        ("level", [ORDER, LEDGER, POOL]),
        ("service", [MAIL]),
        ("template", ["=cmd|calc ran"]),
    ],
)
def test_sorts(shop, sort, first):
    assert texts(shop(), sort=sort)[: len(first)] == first
    assert texts(shop(), sort=sort, reverse=True)[0] != first[0]


def test_a_superseded_id_leads_to_its_successor(shop):
    detail = shop().detail(template_id("Sent the weekly mail to amy")[:10].upper())
    assert (detail.template, detail.count) == (MAIL, len(NAMES))
    assert (detail.asked.id, detail.asked.template) == (template_id("Sent the weekly mail to amy"), MAIL)
    assert shop().detail(template_id(MAIL)).asked is None
    assert {narrow.template for narrow in detail.superseded} == {MAIL}  # names are forgotten


def test_the_nearest_neighbour_comes_first(tmp_path):
    started, paused = (f"Nightly backup job for the billing database cluster {verb}" for verb in ("started", "paused"))
    with state_in(tmp_path) as state:
        state.count([LEDGER, "Nightly backup job ran late", started, paused], NOW)
    with opened(tmp_path, NOW) as reader:
        own, other = (reader().detail(template_id(text)) for text in (started, paused))
    distance = hamming(int(own.fingerprint, 16), int(other.fingerprint, 16))
    assert (own.neighbours[0].template, own.neighbours[0].distance) == (paused, distance)


def test_pointers_take_in_each_service(shop):
    assert [pointer.topic for pointer in sources_of(shop(), template_id(ORDER)).pointers] == [
        "shop",
        "till",
        "shop",
    ]


def test_ids_that_do_not_name_one_template(tmp_path):
    with state_in(tmp_path) as state:
        state.count([f"{name} {name}ed {name}ing" for name in [*NAMES, "quin"]], NOW)
    with opened(tmp_path, NOW) as reader:
        digits = [found.id[0] for found in listed(reader())]
        for wanted, problem in ((max(digits, key=digits.count), "several"), ("0" * 16, "no template"), ("%", "hex")):
            with pytest.raises(UnknownTemplate, match=problem):
                reader().resolve(wanted)


def calm(state, minutes, lines=("Order 7 placed",) * 20):
    """So many minutes of the same lines, the last of them a minute before NOW."""
    for ago in range(minutes, 0, -1):
        state.count(lines, NOW - 60 * ago)


def test_new_is_within_the_hour_and_a_widened_template_is_not(tmp_path):
    with state_in(tmp_path) as state:
        state.count(["Sent the weekly mail to amy"], NOW - 60 * 130)
        assert new_in(tmp_path, NOW - 60 * 130) == []
        calm(state, 129)
        state.count([*[f"ERROR {LEDGER}"] * 5, *(f"Sent the weekly mail to {name}" for name in NAMES)], NOW)
    assert new_in(tmp_path, NOW + 3) == [LEDGER]
    assert new_in(tmp_path, NOW + 4000) == []
    with opened(tmp_path, NOW + 4000) as reader:
        assert texts(reader(new_for=7200), new=True) == [LEDGER]
        assert texts(reader(range=Range(last=7200)), new=True) == [LEDGER]


def test_a_known_error_is_new_in_another_service_and_only_there(tmp_path):
    with state_in(tmp_path) as state:
        calm(state, 130, ["Order 7 placed", f"ERROR {LEDGER}"] * 5)
        state.count([f"ERROR {LEDGER}"] * 5, NOW, "till")
    with opened(tmp_path, NOW) as reader:
        assert [texts(reader([name]), new=True) for name in ("shop", "till")] == [[], [LEDGER]]
        assert [listed(reader([name], ["error"]))[0].new for name in ("shop", "till")] == [False, True]


def test_a_start_with_no_backlog_marks_nothing_new(tmp_path):
    with state_in(tmp_path) as state:
        state.count(["ERROR Cache is cold"], NOW)
        state.count(["ERROR Order 7 refused"], NOW + 20)
    assert new_in(tmp_path, NOW + 21) == []


def surging(folder, pool, others):
    """Gives one template `pool` events in each minute, and three more `others`."""
    start = NOW - 30 - 60 * len(pool)
    with state_in(folder) as state:
        state.count(["Pool exhausted after 3 tries", "Order 7 placed", "Cache warmed", "Disk checked"], start - 1)
        for minute, (own, rest) in enumerate(zip(pool, others, strict=True)):
            lines = ["Pool exhausted after 3 tries"] * own + ["Order 7 placed", "Cache warmed", "Disk checked"] * rest
            state.count(lines, start + 60 * minute + 30)
    with opened(folder, NOW - 29) as reader:
        return texts(reader(), surging=True)


@pytest.mark.parametrize(
    ("pool", "others", "expected"),
    [
        pytest.param([10] * 20 + [100], [50] * 21, [POOL], id="a surge"),
        pytest.param([10] * 80 + [100] * 40, [50] * 120, [POOL], id="one that lasts"),
        pytest.param([0] * 20 + [100], [50] * 21, [POOL], id="from silence"),
        pytest.param([10] * 20 + [100], [0] * 21, [POOL], id="the only template"),
        pytest.param([10] * 20 + [100, 10, 10, 10, 10], [50] * 25, [], id="one that is over"),
        pytest.param([10] * 20 + [15], [50] * 21, [], id="a small rise"),
        pytest.param([1] * 20 + [5], [50] * 21, [], id="too few events"),
        pytest.param([0, 0, 0, 0, 0, 100] * 5, [50] * 30, [], id="a scheduled job"),
        pytest.param([10] * 20 + [80] * 5, [50] * 20 + [400] * 5, [], id="all traffic rises"),
    ],
)
def test_surges(tmp_path, pool, others, expected):
    assert surging(tmp_path, pool, others) == expected


@pytest.mark.parametrize("began", [0, 1, 3], ids="{} minutes ago".format)
def test_a_surge_dates_from_its_first_high_minute(tmp_path, began):
    with state_in(tmp_path) as state:
        for ago in range(20, -1, -1):
            state.count(["Pool exhausted after 3 tries"] * (200 if ago <= began else 10), NOW - 60 * ago)
    with opened(tmp_path, NOW) as reader:
        assert reader().detail(template_id(POOL)).surge.since // 60 == NOW // 60 - began


@pytest.mark.parametrize(
    "search", ["连接失败，正在重试", "连接失败,正在重试", "连接失败, 正在", '"失败，正在"', "（第 3 次）"]
)
def test_a_full_width_comma_is_found_however_it_is_typed(tmp_path, search):
    with state_in(tmp_path) as state:
        state.count(["WARN 连接失败，正在重试（第 3 次）", LEDGER], NOW)
    with opened(tmp_path, NOW) as reader:
        assert texts(reader(search=search)) == ["连接失败，正在重试（第 <NUM> 次）"]


@pytest.mark.parametrize("error_ago", [20, 129], ids="the error was {} minutes ago".format)
def test_a_mark_has_the_service_and_level_of_its_own_line(tmp_path, error_ago):
    with state_in(tmp_path) as state:
        for ago in range(130, -1, -1):
            if ago == error_ago:
                state.count(["ERROR Cache missed"], NOW - 60 * ago, "alpha")
            state.count(["INFO Cache missed"] * 20 + ["WARN Disk checked"], NOW - 60 * ago, "beta")
            state.count(["INFO Cache missed"] * (300 if ago < 2 else 2), NOW - 60 * ago, "Zeta")
            state.count(["INFO Order 7 placed"] * 20, NOW - 60 * ago, "gamma")
    with opened(tmp_path, NOW) as reader:
        (found,) = listed(reader(), surging=True)
        assert (found.lead, found.surge.service, found.level) == (Lead("Zeta", "info"), "Zeta", "error")
        assert [each.lead.service for each in listed(reader(), sort="service")] == ["beta", "gamma", "Zeta"]
        assert [each.lead.level for each in listed(reader(), sort="level")] == ["warn", "info", "info"]
        assert listed(reader(["beta"]), surging=True) == []


@pytest.mark.parametrize("second", [0, 20, 52], ids="it begins at second {}".format)
def test_a_surge_has_its_rate_and_its_start_from_its_first_seconds(tmp_path, second):
    began, seen = NOW - 30 + second, []
    with state_in(tmp_path) as state:
        calm(state, 20, ["WARN Pool exhausted after 3 tries"] * 12 + ["INFO Order 7 placed"] * 120)
        for at in range(-second, 130):
            pool = 27 if at >= 0 else at % 5 == 0
            state.count(["WARN Pool exhausted after 3 tries"] * pool + ["INFO Order 7 placed"] * 2, began + at + 0.9)
            if at in (4, 12, 45, 70, 129):
                with opened(tmp_path, began + at + 1) as reader:
                    seen.append(reader().detail(template_id(POOL)).surge)
    assert {(surge.since, surge.exact) for surge in seen} == {(began, True)}
    assert [surge.per_minute for surge in seen] == pytest.approx([27 * 60] * 5, rel=0.05)


def test_a_surge_in_a_backlog_is_not_dated_to_the_second(tmp_path):
    with writing(tmp_path) as connection:
        books = Books(connection, NOW)
        times = [NOW - ago for ago in range(1800, -1, -1) for _ in range(20 if ago < 200 else ago % 5 == 0)]
        books.count(["WARN Pool exhausted after 3 tries"] * len(times), NOW, times=times)
        books.checkpoint(NOW)
    with opened(tmp_path, NOW) as reader:
        surge = reader().detail(template_id(POOL)).surge
    assert (surge.since, surge.exact) == (pytest.approx(NOW - 200, abs=30), False)


def test_everything_follows_a_filter(shop):
    till = shop(["till"], ["error"])
    assert (overview(till)["events"], overview(till)["new"], all_events(till)["peak"]) == (1, 0, 1)
    assert sum(till.activity([template_id(ORDER)])[template_id(ORDER)]) == till.detail(template_id(ORDER)).count == 1
    assert sources_of(till, template_id(ORDER)).pointers == [("till", 0, 1)]
    assert changes(till, False, 10)["changes"] == []
    assert overview(till)["choices"].services == ["mail", "shop", "till"]
    assert till.detail(template_id(LEDGER)).count == 0
    assert vars(shop(search="pool").find(Listing(new=True))[1]) | {"events": 0} == {
        "templates": 1,
        "events": 0,
        "new": 0,
        "surging": 1,
    }


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Ten orders every ten minutes, and an error two days ago. Minutes are kept for a day."""
    with state_in(folder := tmp_path_factory.mktemp("week"), state__history_by_minute="1d") as state:
        for ago in range(7 * 144, -1, -1):
            state.count(["INFO Order 7 placed"] * 10 + [f"ERROR {LEDGER}"] * 9 * (ago == 288), NOW - 600 * ago)
    with opened(folder, NOW) as reader:
        yield reader


@pytest.mark.parametrize(
    ("asked", "step", "counts"),
    [
        (Range(last=900), 60, [20]),
        (Range(last=3600), 60, [60]),
        (Range(last=6 * 3600), 300, [360]),
        (Range(since=NOW - 7230, until=NOW - 3630), 60, [60]),
        (Range(since=NOW - 2 * 86400, until=NOW - 2 * 86400 + 60), 3600, [60, 9]),
        (Range(is_whole=True), 7200, [10 * (7 * 144 + 1), 9]),
        (Range(since=0), 174 * 86400, [10 * (7 * 144 + 1), 9]),
    ],
)
def test_counts_and_charts_agree_in_a_range(week, asked, step, counts):
    reader = week(range=asked)
    found = listed(reader)
    assert ([each.count for each in found], reader.bins.timeline.step) == (counts, step)
    assert [sum(minutes) for minutes in reader.activity([each.id for each in found]).values()] == counts
    assert sum(all_events(reader)["activity"]) == overview(reader)["events"] == sum(counts)


def test_a_past_range_has_its_own_changes_and_marks(week):
    then = week(range=Range(since=NOW - 2 * 86400 - 600, until=NOW - 2 * 86400 + 600))
    (change,) = changes(then, True, 10)["changes"]
    assert (change["change"], change["template"], change["onset"]) == ("new", LEDGER, NOW - 2 * 86400)
    assert sum(change["activity"]) == 9
    assert (texts(then, new=True), texts(week(), new=True)) == ([LEDGER], [])
    assert changes(week(range=Range(since=0, until=6000)), True, 10)["problem"] == "there are no events in that time"


def test_the_whole_history_keeps_the_last_hours_incident(tmp_path):
    with state_in(tmp_path) as state:
        for ago in range(7 * 48, 0, -1):
            rare = [f"INFO {name} {name}ed {name}ing" for name in NAMES] * (ago == 200)
            state.count(["INFO Order 7 placed"] * 20 + rare, NOW - 1800 * ago)
        state.count(["INFO Order 7 placed"] * 20 + [f"ERROR {LEDGER}"] * 9, NOW)
    with opened(tmp_path, NOW) as reader:
        whole = reader(range=Range(is_whole=True))
        assert LEDGER in texts(whole, new=True)
        assert changes(whole, False, 1)["changes"][0]["template"] == LEDGER

"""Lines in, and the page's and the commands' answers out."""

import pytest

from logsim import hamming
from logsim.mining._shape import template_id
from logsim.state.query import Query
from logsim.state.reader import UnknownTemplate, opened
from tests.support.state import LEDGER, NAMES, POOL, marked, state_in, write_shop

NOW = 1_800_000_030.0
ORDER, MAIL = "Order <NUM> placed", "Sent the weekly mail to <*>"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    write_shop(folder := tmp_path_factory.mktemp("state"), NOW)
    with marked(folder, NOW) as reader:
        yield reader


def texts(reader, **query):
    return [found.template for found in reader.find(Query(**query))[1]]


def new_in(folder, now):
    with marked(folder, now) as reader:
        return [found.template for found in reader.find(Query())[1] if found.new]


def test_counts_add_up_to_the_events(shop):
    total, found = shop.find(Query())
    overview = shop.overview()
    assert (overview["templates"], overview["events"]) == (total, sum(template.count for template in found))
    assert (found[0].template, found[0].level, found[0].services) == (ORDER, "error", {"shop": 1021, "till": 1})
    assert (overview["new"], overview["surging"]) == (1, 1)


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
        ("' OR 1 --", []),
        ("amy", []),
        (template_id(LEDGER)[:8], [LEDGER]),
        (template_id("Sent the weekly mail to amy"), [MAIL]),
    ],
)
def test_search(shop, search, expected):
    assert texts(shop, search=search) == expected


def test_a_filter_counts_only_its_own_events(shop):
    (found,) = shop.find(Query(service=("till",), level=("error",)))[1]
    assert (found.template, found.count) == (ORDER, 1)


@pytest.mark.parametrize(
    ("sort", "first"),
    [
        ("notable", [LEDGER, POOL, ORDER]),
        ("count", [ORDER, POOL, MAIL]),
        ("recent", [ORDER, POOL, MAIL]),
        ("first_seen", [LEDGER]),
        ("last_seen", [ORDER, POOL, LEDGER]),
        ("level", [ORDER, LEDGER, POOL]),
        ("service", [MAIL]),
        ("template", ["=cmd|calc ran"]),
    ],
)
def test_sorts(shop, sort, first):
    assert texts(shop, sort=sort, limit=len(first)) == first
    assert texts(shop, sort=sort, reverse=True)[0] != first[0]


def test_pages_hold_each_template_once(shop):
    paged = [text for offset in range(0, 12, 3) for text in texts(shop, limit=3, offset=offset)]
    assert paged == texts(shop)


def test_a_superseded_id_leads_to_its_successor(shop):
    detail = shop.detail(shop.resolve(template_id("Sent the weekly mail to amy")[:10].upper())[0])
    assert (detail.template, detail.count) == (MAIL, len(NAMES))
    assert "Sent the weekly mail to amy" in [narrow.template for narrow in detail.superseded]


def test_the_nearest_neighbour_comes_first(tmp_path):
    started, paused = (f"Nightly backup job for the billing database cluster {verb}" for verb in ("started", "paused"))
    with state_in(tmp_path) as state:
        state.count([LEDGER, "Nightly backup job ran late", started, paused], NOW)
    with opened(tmp_path, NOW) as reader:
        own, other = (reader.detail(template_id(text)) for text in (started, paused))
    distance = hamming(int(own.fingerprint, 16), int(other.fingerprint, 16))
    assert (own.neighbours[0].template, own.neighbours[0].distance) == (paused, distance)


def test_pointers_take_in_each_service(shop):
    assert [pointer.split()[0] for pointer in shop.pointers(template_id(ORDER))] == ["shop", "till", "shop"]


def test_ids_that_do_not_name_one_template(tmp_path):
    with state_in(tmp_path) as state:
        state.count([f"{name} {name}ed {name}ing" for name in [*NAMES, "quin"]], NOW)
    with opened(tmp_path, NOW) as reader:
        digits = [found.id[0] for found in reader.find(Query())[1]]
        for wanted, problem in ((max(digits, key=digits.count), "several"), ("0" * 16, "no template"), ("%", "hex")):
            with pytest.raises(UnknownTemplate, match=problem):
                reader.resolve(wanted)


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
    with marked(tmp_path, NOW + 4000, new_for=7200) as reader:
        assert texts(reader, new_since=7200) == [LEDGER]


def test_a_known_error_is_new_in_another_service_and_only_there(tmp_path):
    with state_in(tmp_path) as state:
        calm(state, 130, ["Order 7 placed", f"ERROR {LEDGER}"] * 5)
        state.count([f"ERROR {LEDGER}"] * 5, NOW, "till")
    with marked(tmp_path, NOW) as reader:
        assert [texts(reader, new_since=3600, service=(name,)) for name in ("shop", "till")] == [[], [LEDGER]]
        assert [reader.find(Query(service=(name,), level=("error",)))[1][0].new for name in ("shop", "till")] == [
            False,
            True,
        ]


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
    with marked(folder, NOW - 29) as reader:
        return texts(reader, surging=True)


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
    with marked(tmp_path, NOW) as reader:
        assert reader.detail(template_id(POOL)).surge.since // 60 == NOW // 60 - began

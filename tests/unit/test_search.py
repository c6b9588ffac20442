"""Search finds what a person would type."""

import json

import pytest
from click.testing import CliRunner

from logsim.cli.main import main
from logsim.detection.marks import Lead
from logsim.query.ranges import Range
from tests.support.state import NAMES, listed, opened, state_in

NOW = 1_800_000_030
POOL, RETRY, DISK = "Pool exhausted after <NUM> tries", "Retrying the call", "Disk is gone"
LOGIN, PAYMENT = "用户<*>登录失败，原因：密码错误", "订单<NUM>支付超时，已重试<NUM>次"
ROTATED, MAIL, PRICE = "Rotated the log", "Sent the weekly mail to <*>", "Cannot price the basket"
PRODUCT = '"GET /api/products/<ID> HTTP/<NUM>" <NUM> <DATA>'
RECIPE = "GET /recipes/<*> <NUM>"
ACCESS = '10.0.0.1 - - [15/Jan/2027:08:00:00 +0000] "GET /api/{}/48151 HTTP/1.1" 200 512 "-" "curl/8"'


def record(message, level="info", **fields):
    return json.dumps({"msg": message, "level": level, **fields})


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    with state_in(folder, input__labels=["region"]) as state:
        state.count([f"ERROR {RETRY}"], NOW - 7200, "mail")
        state.count([f"INFO {RETRY}"] * 50, NOW, "cart")
        state.count([f"ERROR {RETRY}"] * 2, NOW, "Billing")
        state.count(["WARN Pool exhausted after 3 tries", f"FATAL {DISK}", f"DEBUG {ROTATED}"], NOW)
        state.count([f"INFO 用户{name}登录失败，原因：密码错误" for name in "张三 李四 王五 赵六 孙七".split()], NOW)
        state.count(["INFO 订单1001支付超时，已重试3次", *map(ACCESS.format, ("products", "reviews"))], NOW)
        state.count([f"INFO Sent the weekly mail to {name}" for name in "amy bob carol dave erin frank".split()], NOW)
        state.count([f"INFO GET /recipes/{name}-pie 200" for name in NAMES], NOW)
        state.count([record(PRICE, pod="till-7d9f-x2", version="1.5.0", region="north")] * 30, NOW, "till")
        state.count([record("Basket priced", pod="till-55aa-k9", version="1.4.2", region="south")] * 30, NOW, "till")
    with opened(folder, NOW) as reader:
        yield reader


@pytest.mark.parametrize(
    ("expected", "searches"),
    [
        ([POOL], ["warning", "WARNINGS", "wrn pool", "警告"]),
        ([DISK], ["critical", "emerg"]),
        ([ROTATED], ["log", "trace"]),  # `log` is also a spelling of info
        ([POOL], ["pool, exhausted", "exhausted,pool", "(pool) - exhausted!", "'pool exhausted'", "pool_exhausted"]),
        ([POOL], ['"pool exh', 'tries "pool exh', 'pool"', "after 17 tries"]),
        ([LOGIN], ["周八登录失败", "用户周八登录", "登录失败原因", "失败：密码", "周八登录失败，原因"]),
        ([PAYMENT], ["77支付超时", "订单 77 支付", "重试5次"]),
        ([PRODUCT], ["/api/products/123456", "GET /api/products/9", "products/5f3a9c2e7b1d", "api/products/7 HTTP/2"]),
        ([RECIPE], ["/recipes/how-to-bake-rye-bread", "GET /recipes/plum-and-nut-cake 200"]),
        ([MAIL], ["weekly mail to zoe", "mail to zoe", "<*> weekly"]),
        ([PRICE], ["till-7d9f-x2", "7d9f", "1.5.0", "version 1.5.0", "pod=till-7d9f-x2", "basket 1.5"]),
        ([PRICE], ["north", "region=north", "region: north", "NORTH basket"]),
        (
            [],
            [
                "/api/baskets/123456",
                "pool exhausted after lunch",
                "周八注册失败",
                "north 1.4.2",
                "region",
                "cart error",
            ],
        ),
    ],
)
def test_what_is_typed_finds_its_template(reader, expected, searches):
    found = {search: [each.template for each in listed(reader(search=search))] for search in searches}
    assert found == dict.fromkeys(searches, expected)


@pytest.mark.parametrize(
    ("search", "lead"),
    [
        ("retrying", Lead("Billing", "error")),
        ("billing error", Lead("Billing", "error")),
        ("cart", Lead("cart", "info")),
        ("retrying info", Lead("cart", "info")),
    ],
)
def test_a_row_shows_a_service_with_its_own_level(reader, search, lead):
    assert [each.lead for each in listed(reader(search=search, range=Range(last=3600)))] == [lead]


def test_the_service_that_is_named_must_have_events_in_the_range(reader):
    assert [each.lead for each in listed(reader(search="mail error"))] == [Lead("mail", "error")]
    assert listed(reader(search="mail error", range=Range(last=3600))) == []


def test_an_id_that_no_template_has_points_to_the_lines(tmp_path):
    with state_in(tmp_path) as state:
        state.count([DISK], NOW)
    for search, is_id in (("req-7f3a9c21", True), ("unheard-of", False)):
        result = CliRunner().invoke(main, ["templates", search, "--state", str(tmp_path)])
        assert (f"logsim lines --request {search}" in result.stderr) == is_id


def test_the_pod_in_a_mark_is_found_after_it_has_left_the_last_hour(tmp_path):
    with state_in(tmp_path) as state:
        for ago in range(400, -1, -4):
            state.count([record("Basket priced", pod=f"till-{n}a") for n in (1, 2, 3)] * 5, NOW - 60 * ago)
            if 100 <= ago <= 120:
                state.count([record(PRICE, "error", pod="till-2a")] * 9, NOW - 60 * ago)
    with opened(tmp_path, NOW) as reader:
        (found,) = listed(reader(search="price all from pod till-2a", range=Range(last=3 * 3600)))
        assert (found.template, found.where) == (PRICE, "all from pod till-2a")

"""Requests in Chinese prose, which has no spaces to end a route or to set a status apart. The lines are made up."""

import pytest

from logsim import Miner
from tests.support.templates import templates_of


@pytest.mark.parametrize(
    "line",
    ["POST /v1/trays@", "请求 GET /trays（@）", "请求 GET /trays?id=3，结果@", "GET /wiki/北京，@", "GET /trays,@"],
)
def test_a_route_does_not_swallow_the_outcome_after_it(line):
    miner = Miner()
    for outcome in ("成功", "失败"):
        assert outcome in miner.learn(line.replace("@", outcome)).template


@pytest.mark.parametrize(
    "line",
    [
        "请求 GET /trays 状态码：@ 耗时 12ms",
        "请求 GET /trays，状态：@，数量：404",
        "调用 GET /trays，响应状态@",
        "调用 GET /trays 返回@",
        "path=/trays，状态码：@",
        '"GET /wiki/北京，上海 HTTP/1.1" @ 12',
    ],
)
def test_the_status_gives_the_level_and_a_failure_keeps_it(line):
    miner = Miner()
    matches = [miner.learn(line.replace("@", status)) for status in ("200", "429", "503")]
    assert [match.level for match in matches] == ["info", "warn", "error"]
    assert ("429" in matches[1].template, "503" in matches[2].template) == (True, True)


@pytest.mark.parametrize(
    "line", ["GET /trays 返回500条", "GET /trays 返回 500 条", "GET /trays 用户 404", "GET /trays，编号404"]
)
def test_a_count_or_a_named_number_is_no_status(line):
    assert Miner().learn(line).level == "unknown"


@pytest.mark.parametrize(
    ("line", "template"),
    [
        ("GET /search?q=北京，没有结果", "GET <PATH>，没有结果"),
        ("read /search?city=北京&page=2 again", "read <PATH> again"),
        ("read https://shop.example.com/search?city=北京&page=2，超时", "read <URL>，超时"),
    ],
)
def test_a_querys_value_is_masked_with_its_path(line, template):
    assert templates_of([line]) == [template]

import random
from decimal import Decimal

import pytest

from logsim.kernel.scan import quantity

SECONDS = {
    0.25: [
        "250 ms",
        "250ms",
        "0.25s",
        "250000µs",
        "250000 us",
        "2.5e-1 seconds",
        "250毫秒",
        "PT0.25S",
        ".25 s",
        "250 MS",
    ],
    63: ["1m3s", "1 min 3 s", "1分3秒", "1分钟3秒", "PT1M3S", "63 Seconds", "63,000 ms", "63000 ms (1 min)"],
    5400: ["1h30m", "1.5 hours", "1小时30分", "1.5个小时", "1h30m0s"],
    0.001: ["<1ms", "~1 ms", "1000000ns"],
    -3: ["-3s"],
}
BYTES = {
    1500: ["1.5 KB", "1.5kB", "1500B", "1,500 bytes", "1500字节", "12000 bits"],
    2048: ["2KiB", "2 Ki", "2K", "2048 bytes (2 KB)"],
    512 << 20: ["512M", "0.5 GiB", "512Mi"],
}
NUMBERS = {7: ["7", "+7", "7.0", "007", " 7 "], -1500: ["-1.5e3", "-1,500", "-1.5k"], 1234567.5: ["1,234,567.5"]}


@pytest.mark.parametrize(("kind", "table"), [("seconds", SECONDS), ("bytes", BYTES), ("number", NUMBERS)])
def test_spellings(kind, table):
    expected = {text: (kind, value) for value, texts in table.items() for text in texts}
    assert {text: quantity(text) for text in expected} == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "-", "ms", "PT", "soon", "NaN", "1e999", "9" * 400, "4.12.0", "1,5", "1, 2", "1234,567", "0x1f"),
        *("3s1m", "3s 4s", "1m30", "5 apples", "5 KB/s", "08:15:02", "2027-01-04", "8时30分", "3月4日", "\ud800"),
    ],
)
def test_what_is_no_quantity(text):
    assert quantity(text) is None


def test_a_value_is_the_nearest_float():
    draw = random.Random(0)
    for _ in range(3000):
        number = f"{draw.randrange(10**6)}.{draw.randrange(1000):03}"
        unit, scale = draw.choice([("ms", "0.001"), (" us", "0.000001"), ("m", "60"), (" MB", "1000000"), ("", "1")])
        assert quantity(number + unit)[1] == float(Decimal(number) * Decimal(scale))


def test_the_last_units_of_the_table_are_kept():
    assert (quantity("2 PiB"), quantity("2k")) == (("bytes", 2 * 1024**5), ("number", 2000))

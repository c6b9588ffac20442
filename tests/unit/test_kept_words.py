"""Which words the sample may store."""

import pytest

from logsim.kernel.counting import Recurrence
from logsim.mining.event_values import EventValues
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.settings import InputSettings


@pytest.mark.parametrize(
    ("word", "is_kept"),
    [
        ("2001:db8:f12f:83:face:b00c:0:25de:54321", False),
        ("addr:2001:db8::1", False),
        ("[2001:db8::1]:443", False),
        ("198.051.100.007", False),
        ("10.0.0.7:8080", True),
        ("[::1]:8080", True),
        ("08:15:02", True),
    ],
)
def test_an_address_is_kept_only_if_it_is_known_to_be_an_inner_one(word, is_kept):
    values = EventValues(Pipeline(InputSettings(), MiningSettings()).miner.rules)
    assert values.may_keep("peer", word) is is_kept


def test_a_value_recurs_only_in_a_third_request_however_their_lines_alternate():
    recurs = Recurrence().recurs
    assert not any(recurs(7, "ref", value, request, False) for request in (1, 2) * 3 for value in "abab")
    assert recurs(7, "ref", "a", 3, False)

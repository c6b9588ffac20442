"""Which words the sample finds, and which it may store."""

import random
import re

import pytest

from logsim.kernel.counting import Recurrence, pairs_in
from logsim.mining.event_values import EventValues
from logsim.mining.pipeline import Pipeline
from logsim.mining.settings import MiningSettings
from logsim.reading.settings import InputSettings

PAIR = re.compile(r"""(?<![\w.&?-])([A-Za-z_][\w.-]*+)(?:"?=|":)(?:"([^"]*)"|([^\s,;()\[\]{}]*+)(?=[\s,;)\]}]|$))""")


def test_pairs_are_found_where_a_plain_pattern_finds_them():
    draw, pieces = random.Random(0), [*'==="": ,;()[]{}&?._-7é，东😀', "rye", "Tray", '":"']
    texts = ["".join(draw.choices(pieces, k=draw.randrange(25))) for _ in range(5000)]
    expected = [[(name, quoted or bare) for name, quoted, bare in PAIR.findall(text)] for text in texts]

    assert [pairs_in(text.encode()) for text in texts] == expected
    assert sum(map(bool, expected)) > 200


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


@pytest.mark.parametrize(
    ("name", "word", "is_kept"),
    [
        *(("ref", word, False) for word in ("000555123987", "K7654321", "GB-55512398-X", "555 123 9876")),
        *(
            ("ref", word, True)
            for word in ("E4012", "2027-01-04", "0x80070005", "5b0e71c2-90aa-4c1d-8e57-012345678344")
        ),
        ("build", "55512398", True),
        ("pod", "oven-5576849bd7-x2k4q", True),
        *(("read", path, False) for path in ("/home/quillonz/a.pdf", "/export/home2/quillonz", "~quillonz/a.pdf")),
        *(("read", path, False) for path in (r"C:\Users\quillonz\a.pdf", r"\\files\homes\quillonz")),
        *(("read", path, True) for path in ("/home", "/srv/trays/a.pdf", r"C:\trays\a.pdf")),
    ],
)
def test_a_long_number_or_a_home_folder_is_not_kept(name, word, is_kept):
    values = EventValues(Pipeline(InputSettings(), MiningSettings()).miner.rules)
    assert values.may_keep(name, word) is is_kept


@pytest.mark.parametrize(
    ("form", "words", "are_kept"),
    [
        ("Welcome card posted to {} this morning", "Orla Quillon,Tavish Brandreth,Ysolde Marrack,Bram Tolliver", False),
        ("tray 7 was opened by user {} today", "quillonz,brandt,marrack,tolliver,yeo,penhale", False),
        ("tray 7 was put on shelf {} today", "north,south,upper,lower,inner,outer", True),
    ],
)
def test_a_superseded_template_loses_its_text_if_that_names_someone(form, words, are_kept):
    miner = Pipeline(InputSettings(), MiningSettings()).miner
    first, *_, last = [miner.learn_message(form.format(word), 0) for word in words.split(",")]
    assert miner.get(first.id).current is last.current is not first
    texts = " ".join(template.text for template in miner.index.by_id.values())
    assert any(word in texts for word in words.split(",")) is are_kept

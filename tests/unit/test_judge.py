"""One judge of outcomes, wherever a pair stands. The lines are made up and model-labelled."""

import json
import random
from xml.sax.saxutils import escape

import pytest

from logsim import Miner
from logsim.kernel.masking import Masker, Verdicts
from logsim.mining.masking.edits import apply_edits
from logsim.rules import numbers, outcomes
from logsim.rules.outcomes import PAIRS, Verdict, endings_of, judge

FORMS = {
    "field": lambda key, value: json.dumps({"level": "info", "msg": "the kiln was asked", key: value}),
    "payload": lambda key, value: f"the kiln replied {json.dumps({'shelf': 4, key: value}, ensure_ascii=False)}",
    "dump": lambda key, value: f"the kiln replied Reply(shelf=4, {key}={value})",
    "element": lambda key, value: f"the kiln replied <r><shelf>4</shelf><{key}>{escape(str(value))}</{key}></r>",
    "attribute": lambda key, value: f'the kiln replied <r {key}="{value}"><shelf>4</shelf></r>',
    "text": lambda key, value: f"the kiln replied at last, {key}={value}",
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("key", "success", "failure"),
    [
        ("rc", 0, 2),
        ("exitCode", 0, 255),
        ("rv", 0, -1),
        ("error_code", 0, "E_TOO_HOT"),
        ("status", 200, 503),
        ("allowed", True, False),
        ("isPermitted", True, False),
        ("crashed", False, True),
        ("rolled_back", False, True),
        ("is_valid", 1, 0),
        ("failed_jobs", 0, 3),
        ("rejected", 0, 3),
        ("phase", "Running", "CrashLoopBackOff"),
        ("payment", "card", "declined"),
        ("是否成功", "是", "否"),
        ("返回码", 0, 2),
        ("失败数", 0, 2),
    ],
)
def test_a_pair_gets_the_same_verdict_in_any_form(form, key, success, failure):
    assert (judge(key, str(success)), judge(key, str(failure))) == (Verdict.NONE, Verdict.FAILED)
    miner = Miner()
    lines = [FORMS[form](key, value) for value in (success, failure)]
    good, bad = [miner.learn(line).template for line in lines * 2][2:]
    assert good != bad


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("max_errors", "3"),
        ("ignoreErrors", "true"),
        ("zip_code", "90210"),
        ("title", "Lost"),
        ("failed_at", "1799050502"),
    ],
)
def test_a_pair_that_only_looks_like_a_failure(key, value):
    assert judge(key, value) == Verdict.NONE


def test_an_entry_names_only_kinds_and_lists_that_exist():
    for pair in PAIRS.values():
        assert not outcomes.is_one_of((*pair.failed, *pair.shown), "\n")
        assert pair.of in ("", *PAIRS)


def some_value(draw):
    digits = "".join(draw.choices(draw.choice(["0", "0002", "0123456789"]), k=draw.randint(1, 13)))
    words = draw.choices(["Tray", "NOT", "failed", "ok", "Limit", "false", "失败", "正常", "E"], k=draw.randint(1, 9))
    return draw.choice(
        [digits, f"-{digits}", f"{digits}.5", f"0x{digits[:8]}", words[0], "_".join(words), " ".join(words)]
    )


def test_the_kernels_memory_agrees_with_the_judge():
    """It asks about one stand-in for many values, which is right only if each entry's `digits` is."""
    draw, verdicts = random.Random(1), Verdicts()
    for pair in PAIRS.values():
        endings = sorted(endings_of(pair))
        for _ in range(400 if endings else 0):
            key, value = draw.choice(["_", ""]).join(draw.choice(endings)).replace("*", "_trays"), some_value(draw)
            assert verdicts.judge(key.encode(), value.encode()) == judge(key, value), (key, value)


def test_a_known_line_makes_no_call_into_python(monkeypatch):
    def masked(number):
        payload = json.dumps({"result": number, "error": f"tray {number} is ajar"})
        line = f"bake b{number}x over, errors={number} ready {number}/99999 {payload}"
        return apply_edits(line, Masker().edits_for(line))

    known = masked(10_000)
    for module, name in ((numbers, "watch"), (numbers, "fate_of"), (outcomes, "judge"), (outcomes, "roles_of")):
        monkeypatch.delattr(module, name)
    assert {masked(number) for number in range(10_001, 10_200)} == {known}

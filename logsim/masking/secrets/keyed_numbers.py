"""Phone and identity numbers that only the word before them tells from other numbers: `tel 415 555 0132`.

`personal.py` has those that are assigned to a key, and `_numbers.pyx` those that are known by their form.
"""

import re
from collections.abc import Iterable

from logsim.masking.edits import Edit
from logsim.masking.secrets.rules import Pattern, Rule, as_secret, each_pair

FEWEST_DIGITS = 7

_KEYS = "telephone|cellphone|phone|tel|fax|msisdn|ssn|social security|mobile number|mobile no"
_CHINESE_KEYS = "电话|電話|手机|手機|传真|座机|联系方式|身份证|身分證|证件号"
# Counts and ids follow these too, so the number must also be written as a phone's is.
_WEAK_KEYS = "mobile|cell|call|called|calling|caller|dial|dialing|dialling|contact|sms|sms sent|号码|拨打|呼叫"

# `user_phone` and `userPhone`, but not `hotel` or `iPhone`.
_KEY_START = r"(?:(?<![a-z])|(?=[^\x00-\x7f])|(?<=[a-z]{2})(?-i:(?=[A-Z][a-z])))"
_GAP = r"[ _.#\[【]{0,3}+"
# Groups of digits. A single digit is a group only near the start, as in `0033 1 23 45 67 89`.
_NUMBER = r"(?P<value>[+(（]?\d++(?:[ ()（）./-]{1,2}\d++)?(?:[ ()（）./-]{1,2}\d{2,}+){0,5}x?)(?![a-z\d]|[:.]\d)"
_OTHER_NUMBER = Pattern(
    r"\d{4}([-/.])\d\d?\1\d\d?(?!\d)|\d\d?([-/.])\d\d?\2\d{4}(?!\d)"  # a date
    r"|\d{1,3}(?:\.\d{1,3}){3}(?![.\d])|\d++\.\d++(?!\.)|\d++\.\d\.\d++(?:\.\d++)?(?![.\d])"  # an address or a version
)


def _if_personal(found: re.Match[str]) -> Iterable[Edit]:
    """Only the places of the digits count, so the verdict holds for every line with this layout."""
    is_long = sum(map(str.isdigit, found["value"])) >= FEWEST_DIGITS
    return as_secret(found) if is_long and not _OTHER_NUMBER.compiled.match(found["value"]) else ()


IN_VALUES = [
    Rule(
        each_pair(_KEYS, " |_|.|#|[|【|(0|（0|+0|0|nu|no"),
        rf"{_KEY_START}(?:{_KEYS})(?:[ _]?(?:number|num|no))?(?: is| was)?{_GAP}{_NUMBER}",
        marks="00",
        judge=_if_personal,
    ),
    Rule(_CHINESE_KEYS, rf"(?:{_CHINESE_KEYS})[号號]?[码碼]?[是为為]?{_GAP}{_NUMBER}", marks="00", judge=_if_personal),
    Rule(  # `415 555 0132`, or a number that starts with the international prefix 00
        each_pair(_WEAK_KEYS, "000| 000| to 000| from 000|=000|: 000"),
        rf"{_KEY_START}(?:{_WEAK_KEYS})(?: to | from |: |[ =])?(?=\d{{3}} \d{{3}} \d{{4}}(?!\d)|00[1-9]\d{{8,14}}(?!\d)"
        rf"|00[1-9](?:\d[ -]\d|\d{{0,2}}[ -]\d\d)(?:[ -]?\d){{6}}){_NUMBER}",
    ),
]

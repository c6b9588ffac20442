"""Finds progress bars, which would otherwise make a template of each length."""

import re

from logsim.mining.masking.edits import Edit
from logsim.mining.masking.payloads import DATA

_BLOCKS = "\u2580-\u259f\u25a0-\u25cf\u2501\u2578\u257a\u2800-\u28ff\u2b1b\u2b1c"  # █ ░ ■ ● ━ ⣿
_MARKS = rf"-=#>*+._~·─{_BLOCKS}"
_AMOUNT = re.compile(r">(?<=NUM>|IZE>) ?(?:[%％]|/ ?<(?:NUM|SIZE)>)")  # starts at a mark that is quick to find
_MAY_START_BAR = re.compile(rf"[\[|{_BLOCKS}][-=#> {_BLOCKS}]{{4}}")
# Few logs have bars, so these are left for `re` to compile on first use.
_PADDING = r"(?<=[\[(]) ++(?=<NUM>%)"
_CLEAR_BAR = rf"\[([-=#> {_BLOCKS}]{{5,}}+)\]|\|(?= *+[{_BLOCKS}])([ {_BLOCKS}]{{5,}}+)\||([{_BLOCKS}]{{5,}}+)"
_BAR_BY_AN_AMOUNT = (
    rf"(?:(?<=[\[(【])|(?<=%\|))([ {_MARKS}]{{4,}}+|#++<NUM> *+|<NUM> {{4,}}+)(?=[\])】|])"  # tqdm's can hold a digit
    rf"|(?<=\|)((?= *+[{_MARKS}])[ {_MARKS}]{{5,}}+| {{8,}}+)(?=\|)"
    rf"|(?<![{_MARKS}])((?:[{_BLOCKS}]{{2}}|[=#.*-]{{4}}|(?<= )[=#>{_BLOCKS}]++(?= {{2}}))"  # with no frame
    rf"[{_MARKS}]*+(?: ++[{_MARKS}]++(?!\S))*+)"
)


def progress_bars(text: str) -> list[Edit]:
    """What is inside the frame becomes a slot. Without a clear frame, it takes an amount such as `40%` to tell one."""
    has_amount = ("%" in text or "/" in text or "％" in text) and _AMOUNT.search(text)
    if not (has_amount or (("[" in text or not text.isascii()) and _MAY_START_BAR.search(text))):
        return []
    bars = re.finditer(_BAR_BY_AN_AMOUNT if has_amount else _CLEAR_BAR, text)
    edits = [(*found.span(found.lastindex or 0), DATA) for found in bars]
    return sorted(edits + [(*found.span(), "") for found in re.finditer(_PADDING, text)]) if has_amount else edits

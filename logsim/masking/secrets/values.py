"""Patterns for where a value ends. They read both raw text and text in which the masks have left slots."""

import re
from collections.abc import Iterable

from logsim.masking.edits import Edit
from logsim.masking.secrets.rules import as_secret
from logsim.vocabulary import FAILURES, FUNCTION_WORDS, word_set

SLOT = r"(?-i:<[A-Z]{2,6}>)"
NUMBER = r"(?:\d++|<NUM>)"
CHINESE = "\u3400-\u9fff"

# In JSON inside JSON, a quote closes a string only with as many backslashes as the one that opened it.
QUOTE = r"""(?:\\{0,7}+["'`])"""
QUOTED = (
    r"""(?P<escape>\\{0,7}+)"(?:[^\\"]++|\\\\(?P=escape)(?P=escape)|(?!(?P=escape)")\\++"?)*+(?:(?P=escape)")?"""
    r"""|'(?:[^'\\]|\\.|''|(?<=[a-z])'(?=[a-z]))*+'?|\\'(?:(?!\\').)*+(?:\\')?|`[^`]*+`?"""
    r"|[“‘「『【][^”’」』】]*+.?|\x02[^\x03]*+\x03?"
)
BRACKETED = r"[\[{](?:[^\[\]{}]|[\[{](?:[^\[\]{}]|[\[{][^\]}]*+.?)*+.?)*+.?"
# A bare secret may hold any mark, so it ends only at white space or where the next field starts.
_NEXT_FIELD = (
    r"""(?:\\{0,7}+")?[,;&](?:\\{0,7}+["'])?[\w.-]{1,40}+(?:\\{0,7}+["'])?[=:]|["']?[,;)\]}]{1,3}+(?:\s|$)"""
    r"|\]\[(?=[a-z]{2,40}+[\s:])"
)
BARE = rf"(?:(?!{_NEXT_FIELD})[^\s，。；\x03])++"

# What follows a secret's name in an error is its state or a cause: `Invalid token: expired`.
STATE_WORDS = FAILURES | word_set("""
    null nil none undefined true false yes no ok empty unset required valid incorrect wrong weak too malformed unknown
    accepted changed updated success could timed eof connection permission context dial authentication signature token
    the about for must enabled disabled using done refreshed refreshing renewed rotated requested issued created saved
    sent stored deleted loaded loading cached found present rsa ecdsa
""")
PLAIN_WORDS = STATE_WORDS | FUNCTION_WORDS


def any_of(words: frozenset[str]) -> str:
    return f"(?:{'|'.join(sorted(word for word in words if word.isascii()))})"


SCHEME = r"(?:bearer|basic|digest|token|negotiate|ntlm|apikey|bot|aws\d-hmac-sha\d++) "
_TUPLE = r"""\((?:b?(?:'[^']*+'|"[^"]*+"),? ?)++\)"""  # `auth=('amy', '...')`
VALUE = rf"(?P<value>{_TUPLE}|{QUOTED}|{BRACKETED}(?:(?=\w){BARE})?|(?:{SCHEME})?(?P<bare>{BARE}))"

_FIRST_WORD = re.compile(r"([a-z']++)(?:[.,;:!)\]}]*+$|[,}])", re.I)
_QUOTED_STATES = FAILURES | word_set("true false null")
_OPENERS = word_set("is was has does can't this")
_CHINESE_STATE = re.compile("(?:空|错误|不正确|无效|失败|成功|已?(?:过期|失效)|不存在|不能为空)！?")


def is_state(found: re.Match[str]) -> bool:
    """Whether a match of VALUE is empty, or a word of state or cause."""
    if not (bare := found["bare"]):
        inside = found["value"].strip("\\\"'[]{}")
        return not inside or inside.lower() in _QUOTED_STATES
    if word := _FIRST_WORD.match(bare):
        return word[1].lower() in STATE_WORDS or (bare.lower() in _OPENERS and found.end("bare") < len(found.string))
    return bool(_CHINESE_STATE.fullmatch(bare))


def unless_state(found: re.Match[str]) -> Iterable[Edit]:
    return () if is_state(found) else as_secret(found)


def is_plain(word: str) -> bool:
    """Whether a word is more likely a part of the sentence than of a value."""
    return word.lower() in PLAIN_WORDS or word.endswith("ed")


def unless_plain(found: re.Match[str]) -> Iterable[Edit]:
    """For a value after its name and a mere space. There `to` or `and` is more likely a part of the sentence."""
    return () if found["value"].lower() in PLAIN_WORDS else unless_state(found)

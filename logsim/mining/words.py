"""What a token means to the miner, as bits."""

import re

from logsim.vocabulary import FAILURES, FUNCTION_WORDS, NAMES_WITH_DIGITS, OTHER_OUTCOMES, word_set

WORD = 1 << 0
SLOT = 1 << 1
WILDCARD = 1 << 2  # the slot <*>
OUTCOME = 1 << 3  # says how things went: no slot ever takes it
FAILURE = 1 << 4  # an outcome that a cause may follow
BOOLEAN = 1 << 5
STATE_KEY = 1 << 6  # its value is a state or a cause
FUNCTION_WORD = 1 << 7  # makes a run of words a clause, not a name
NUMBERED = 1 << 8  # a short word with a digit in it, which is as good as an id
CAPITALISED = 1 << 9
SEPARATOR = 1 << 10  # ends a value
COMMA = 1 << 11
ASSIGN = 1 << 12
QUOTE = 1 << 13
OPEN = 1 << 14
CLOSE = 1 << 15
CHINESE = 1 << 16
# These two depend on a token's place, so the tokeniser sets them.
SPACED = 1 << 17  # white space comes before it
CONTINUES = 1 << 18  # a Chinese character that is not the first of its word


SLOT_PATTERN = r"<(?:\*|[A-Z][A-Z0-9_]*)>"

_STATE_KEYS = word_set(
    "status state result outcome reason cause error err exception errno verdict health 状态 结果 原因"
)
_ADVERBS = word_set("already still again almost only partly barely newly finally temporarily permanently")
_ADVERB_ENDINGS = ("ally", "fully", "tly")
_BOOLEANS = word_set("true false yes on off")
_CHINESE_FAILURE = re.compile(
    "失败|错误|出错|异常|超时|拒绝|崩溃|故障|丢失|损坏|过期|非法|溢出|耗尽|宕机"
    "|^(?:[不无]$|不[能可足到通存正允支合一匹成符够对再予是会]|无[法效权响]|未(?!来)|没)"
)
_CHINESE_OUTCOME = re.compile(
    "成功|完成|正常|取消|断开|中断|终止|警告|告警|离线|重试|驳回|同意|否决|撤回|退回|退出|注销"
)
_SYSTEM_CODE = re.compile(
    r"SIG(SEGV|KILL|ABRT|BUS|TERM|ILL|FPE|PIPE)"
    r"|E(NO[A-Z]+|CONN[A-Z]+|ADDR[A-Z]+|HOST[A-Z]+|NET[A-Z]+|TIMEDOUT|PIPE|ACCES|PERM|[MN]FILE|EXIST|INVAL|IO|AGAIN|BUSY)"
)
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_MARKS = {
    **dict.fromkeys(";|；。！？", SEPARATOR),
    **dict.fromkeys(",，、", SEPARATOR | COMMA),
    **dict.fromkeys("\"'`“”‘’【】「」《》", QUOTE),
    **dict.fromkeys("([{（", OPEN),
    **dict.fromkeys(")]}）", CLOSE),
    "=": SEPARATOR | ASSIGN,
}
_WORD_TRAITS: dict[str, int] = {}
for _trait, _members in (
    (OUTCOME | FAILURE, FAILURES),
    (OUTCOME, OTHER_OUTCOMES),
    (STATE_KEY, _STATE_KEYS),
    (BOOLEAN, _BOOLEANS),
    (FUNCTION_WORD, FUNCTION_WORDS | _ADVERBS),
):
    for _word in _members:
        _WORD_TRAITS[_word] = _WORD_TRAITS.get(_word, 0) | _trait


def name_parts(word: str) -> list[str]:
    """`maxRetry_count` as max, retry, count."""
    return [part.lower() for part in _NAME_PART.findall(word)]


def traits_of(token: str) -> int:
    if token.islower() and token.isalpha():  # the usual token that has not been seen before
        traits = WORD | _WORD_TRAITS.get(token, 0)
        return traits | FUNCTION_WORD if token.endswith(_ADVERB_ENDINGS) else traits
    first = token[0]
    if first == "<" and token[-1] == ">":
        name = token[1:-1].lower()
        return SLOT | (WILDCARD if name == "*" else _WORD_TRAITS.get(name, 0) & OUTCOME)
    if not (first.isalnum() or first == "_"):
        return _MARKS.get(token[-1], 0)
    lower = token.lower()
    traits = WORD | _WORD_TRAITS.get(lower, 0)
    if "\u3400" <= first <= "\u9fff":
        failure = OUTCOME | FAILURE if _CHINESE_FAILURE.search(token) else 0
        return traits | CHINESE | failure | (OUTCOME if _CHINESE_OUTCOME.search(token) else 0)
    if token.isdigit():  # the masks leave only exit codes and 5xx statuses
        return traits | OUTCOME
    parts = name_parts(token)
    if not FAILURES.isdisjoint(parts) or lower.endswith(("n't", "n’t")) or _SYSTEM_CODE.fullmatch(token):
        traits |= OUTCOME | FAILURE
    if parts and (parts[-1] in _STATE_KEYS or parts[-1] in OTHER_OUTCOMES):
        traits |= STATE_KEY
    if len(parts) < 4 and any(map(str.isdigit, token)) and lower not in NAMES_WITH_DIGITS:
        traits |= NUMBERED
    return traits | (CAPITALISED if first.isupper() else 0)

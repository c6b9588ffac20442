"""Tells the failures that a line states from a person's words, so that masking the words hides no failure."""

import re
from collections.abc import Iterator

from logsim.masking.secrets.rules import Pattern
from logsim.masking.secrets.values import SLOT, any_of
from logsim.vocabulary import FAILURES, FUNCTION_WORDS, word_set

# What causes are made of, beside the words of failure.
_NOUNS = word_set("""
    connection connect request response operation query search lookup execution validation parse parsing delivery read
    write context deadline permission access server service host peer upstream backend database db index shard table
    column relation lock pool network socket disk memory space quota rate limit resource transaction statement syntax
    argument parameter input format field token character length size address route broker cluster node leader gateway
    internal remote temporarily attempts retries results rows waiting reached status code ms seconds i o tcp no all
""")
_VERBS = "connect|open|read|write|parse|find|execute|resolve|acquire|allocate|assign|load|fetch|decode|reach|be|get"
_NOUN = any_of(_NOUNS)

# Text that starts like this was written by a program.
_DIAGNOSTIC = Pattern(
    r"(?:error|err|exception|panic|fatal|failed|failure|pq|sql|pgx|ent|dial tcp|read tcp)(?::| [\d<(\[#])"
    r"|rpc error|(?-i:[\w.]{1,100}(?:Error|Exception)\b|ERROR\b|EOF\b|ORA-|SQLSTATE|E[A-Z]{4,12}(?::|$))|syntax error"
    rf"|(?:(?:failed|unable) to|cannot|can't|could not|couldn't|error while) (?:{_VERBS})"
    rf"|(?:invalid|unexpected|unknown|unsupported|illegal|too many|no such|out of) {_NOUN}\b|no space left"
    r"|(?:(?:this )?field |is |value )?(?:is required|required$|too (?:long|short)|already (?:exists|in use))"
    r"|(?:size |length )?(?:must|may) (?:not )?be (?:blank|empty|null|between|at least|at most)"
    r"|不能为空|格式(?:错误|不正确)"
)
_FAILURE = Pattern(
    rf"\b(?:{_NOUN} ){{0,3}}(?:failed|timed out|timeout|refused|denied|rejected|aborted|cancell?ed|exceeded|exhausted"
    r"|unavailable|unreachable|not found|does not exist|reset by peer|broken pipe|deadlock detected|is locked"
    rf"|(?:error|exception)(?=:)|(?:internal|server|syntax) error)\b"
    r"|(?:发送|处理|解析|连接|查询|搜索|保存|校验|验证|审核|请求|调用|登录|注册|推送|投递|写入|读取|系统|网络|服务|数据库){0,2}"
    r"(?:失败|超时|异常|错误|出错|被拒绝?|不存在|不可用|无效)(?=$|[\s，。；：:,(（]|\d|<)"
)
_WORD = re.compile(rf"{SLOT}|(?<![\w.-])([^\W\d_]++)(?![\w-]|\.\w)")
# `failed to save comment:` and `error reading token:` are followed by their cause. `failed for query:` is not.
_FAILED_ON = Pattern(
    r"\b(?:(?:fail(?:ed|s)?|unable) to|cannot|can't|could not|couldn't|error(?: while| when)?(?= \w+ing )) "
    r"(?:(?!(?:for|with|by|from|on|using) )[\w-]++ ){1,4}[\w.<>-]*+$"
)
_OPENS_CAUSE = Pattern(r"\s?[:：(（]|[，,]?\s?(?:原因|错误)")


def follows_failure(text: str, key_stop: int) -> bool:
    """Whether the key is what an action failed on."""
    return bool(_FAILED_ON.compiled.search(text, max(key_stop - 80, 0), key_stop))


def _is_technical(text: str) -> bool:
    words = [word.lower() for word in _WORD.findall(text) if word]
    known = all(word in _NOUNS or word in FAILURES or word in FUNCTION_WORDS for word in words)
    return known and text.rpartition(" ")[2].lower() not in FUNCTION_WORDS


def without_failures(text: str, start: int, stop: int, is_quoted: bool) -> Iterator[tuple[int, int]]:
    """The part of a value that is a person's. A value in quotes is all theirs, unless it is only a failure."""
    value = text[start:stop]
    if value.lower().rstrip(".!") in FAILURES or (not is_quoted and _DIAGNOSTIC.compiled.match(value)):
        return
    for found in _FAILURE.compiled.finditer(value):
        rest = value[found.end() :]
        ends_in_cause = _is_technical(rest[:200]) or (not is_quoted and _OPENS_CAUSE.compiled.match(rest))
        if found.start() == 0 and ends_in_cause:
            return
        if found.start() == 0 and not is_quoted:
            start += found.end()
        elif ends_in_cause and not is_quoted:
            stop = start + found.start()
            break
    yield start, stop

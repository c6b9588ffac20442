"""Tells the failures that a line states from a person's words, so that masking the words hides no failure."""

import re
from itertools import islice

from logsim.masking.secrets.rules import Pattern
from logsim.masking.secrets.values import SLOT, any_of
from logsim.vocabulary import CHINESE_FAILURES, FAILURES, FUNCTION_WORDS, word_set

# What causes are made of, beside the words of failure.
_NOUNS = word_set("""
    connection connect request response operation query search lookup execution validation parse parsing delivery read
    write context deadline permission access server service host peer upstream backend database db index shard table
    column relation lock pool network socket disk memory space quota rate limit resource transaction statement syntax
    argument parameter input format field token character length size address route broker cluster node leader gateway
    internal remote temporarily attempts retries results rows waiting reached status code ms seconds i o tcp no all
    record row wait connections requests clients client files many too out set result due closed open end
""")
_VERBS = "connect|open|read|write|parse|find|execute|resolve|acquire|allocate|assign|load|fetch|decode|reach|get"
_FAILURE_WORDS = FAILURES - {"not", "cannot"}
_CHINESE_FAILURE = "|".join([*sorted(CHINESE_FAILURES), "被拒绝?|不存在|不可用|不足|无效"])
_CHINESE_FIRSTS = "".join(word[0] for word in _CHINESE_FAILURE.split("|"))  # rules out most places quickly
_NOUN = any_of(_NOUNS)

# Text that starts like this was written by a program.
_DIAGNOSTIC = Pattern(
    r"(?:error|err|exception|panic|fatal|failed|failure|pq|sql|pgx|ent|dial tcp|read tcp)(?::| [\d<(\[#])"
    r"|rpc error|code: [\d<]"
    r"|(?-i:[\w.]{1,100}(?:Error|Exception)\b|ERROR\b|EOF\b|ORA-|SQLSTATE|E[A-Z]{4,12}(?::|$))|syntax error"
    rf"|(?:(?:failed|unable) to|cannot|can't|could not|couldn't|error while) (?:{_VERBS})\b"
    rf"|(?:invalid|unexpected|unknown|unsupported|illegal|too many|no such|out of) {_NOUN}\b|no space left"
    r"|(?:(?:this )?field |is |value )?(?:is required|required$|too (?:long|short)|already (?:exists|in use))"
    r"|(?:size |length )?(?:must|may) (?:not )?be (?:blank|empty|null|between|at least|at most)"
    r"|no rows in|cancell?ing statement|lock wait timeout|(?:database|connection|pool|client) (?:is |was )?closed"
    r"|took [\d<]|(?:\d++|<NUM>) (?:rows|results|hits)\b|cache (?:hit|miss)$"
    r"|为空$|不能为空|格式(?:错误|不正确)"
)
_FIRST_PERSON = Pattern(r"(?<![^\s])(?:i|i'm|my|me|we|our|how|why)(?: |$)|我")
_FAILURE = Pattern(
    rf"(?=[a-z{_CHINESE_FIRSTS}])"
    r"(?:\b(?:failed|timed out|timeout|refused|denied|rejected|exceeded|not found|does not exist"
    r"|reset by peer|broken pipe|deadlock detected|is locked|(?:error|exception)(?=:)|(?:internal|server|syntax) error"
    r"|(?P<weak>aborted|cancell?ed|exhausted|unavailable|unreachable))\b"
    rf"|(?:{_CHINESE_FAILURE})(?=$|[\s，。；：:,(（]|\d|<))"
)
# The words before a failure that say what failed.
_SUBJECT = Pattern(
    rf"(?:\b{_NOUN} ){{1,3}}$"
    r"|(?:发送|处理|解析|连接|查询|搜索|保存|校验|验证|审核|请求|调用|登录|注册|推送|投递|写入|读取|系统|网络|服务|数据库){1,2}$"
)
_CIRCUMSTANCE = Pattern(r"\W*+(?:$|\d|<|(?:after|with|while|on|at|by|for|in|due|waiting) )")
_WORD = re.compile(rf"{SLOT}|(?<![\w.-])([^\W\d_]++)(?![\w-]|\.\w)")
# `failed to save comment:` and `error reading token:` are followed by their cause. `failed for query:` is not.
_FAILED_ON = Pattern(
    r"\b(?:(?:fail(?:ed|s)?|unable) to|cannot|can't|could not|couldn't|error(?: while| when)?(?= \w+ing )) "
    r"(?:(?!(?:for|with|by|from|on|using) )[\w-]++ ){1,4}[\w.<>-]*+$"
)
_ANY_FAILURE = Pattern(
    r"\b(?:errors?|exception|fail(?:ed|ure)|timeout|timed out|invalid|unexpected|refused|denied|unavailable"
    rf"|not found)\b|{_CHINESE_FAILURE}"
)
# In these a key's word only ends the name of an object: `table "cart_token": ...`, `syncing 'shop/review': ...`.
_OBJECT_IN_QUOTES = Pattern(
    r"(?:\b(?:table|index|relation|collection|schema|database|topic|queue|bucket|pod|container|deployment|service|job"
    r"|namespace|host|image|module|plugin|route|\w+s\.[a-z.]++)s? \\*+[\"'`][\w./-]++|\w \\*+[\"'`][\w.-]++/[\w./-]++)$"
)
_SENTENCE_GOES_ON = Pattern(r"\\*+[\"'`]: \w++:? [^\s=]++(?!=)")
_OPENS_CAUSE = Pattern(r"\s?[:：(（]|[，,]?\s?(?:原因|错误)")


def follows_failure(text: str, key_stop: int) -> bool:
    """Whether the key is what an action failed on."""
    return bool(_FAILED_ON.compiled.search(text, max(key_stop - 80, 0), key_stop))


def names_object(text: str, key_stop: int) -> bool:
    """Whether what looks like a key is a name in quotes, and the rest of the sentence says what happened to it."""
    return bool(
        _SENTENCE_GOES_ON.compiled.match(text, key_stop)
        and _OBJECT_IN_QUOTES.compiled.search(text, max(key_stop - 160, 0), key_stop)
    )


def mentions_failure(text: str) -> bool:
    return bool(_ANY_FAILURE.compiled.search(text))


def _is_diagnostic(value: str) -> bool:
    return bool(_DIAGNOSTIC.compiled.match(value)) and not _FIRST_PERSON.compiled.search(value, 0, 300)


def _is_technical(text: str) -> bool:
    """`after 3 attempts`, but not `for my order`."""
    if not _CIRCUMSTANCE.compiled.match(text):
        return False
    words = [word.lower() for word in _WORD.findall(text) if word]
    known = all(word in _NOUNS or word in FAILURES or word in FUNCTION_WORDS for word in words)
    return known and text.rpartition(" ")[2].lower() not in FUNCTION_WORDS


def without_failures(text: str, start: int, stop: int, is_quoted: bool) -> tuple[int, int] | None:
    """The part of a value that is a person's. A value in quotes is all theirs, unless it is only a failure."""
    value = text[start:stop]
    if value.lower().rstrip(".!") in _FAILURE_WORDS or (not is_quoted and _is_diagnostic(value)):
        return None
    for found in islice(_FAILURE.compiled.finditer(value), 8):
        subject = _SUBJECT.compiled.search(value, max(found.start() - 50, 0), found.start())
        first, rest = (subject or found).start(), value[found.end() : found.end() + 200]
        ends_in_cause = _is_technical(rest) or (not is_quoted and _OPENS_CAUSE.compiled.match(rest))
        if first == 0 and ends_in_cause:
            return None
        if is_quoted or (found["weak"] and not subject):
            continue
        if first == 0:
            start += found.end()
        elif ends_in_cause:
            stop -= len(value) - first
            break
    return start, stop

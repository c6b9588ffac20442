"""What a key announces as a person's text, name or address, and when the value is a program's instead."""

import re
from collections.abc import Callable, Iterable

from logsim.masking._masks import Masker
from logsim.masking.edits import Edit, apply_edits
from logsim.masking.secrets._keys import ASSIGNED
from logsim.masking.secrets.causes import mentions_failure
from logsim.masking.secrets.extents import CAPITALISED, FULL_NAME, extent_of
from logsim.masking.secrets.rules import SECRET, TEXT, Pattern
from logsim.masking.secrets.values import CHINESE, SLOT
from logsim.scan.secret_names import Kind
from logsim.vocabulary import word_set

CHINESE_NAME = Pattern(
    "(?:[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范"
    f"汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵钱張劉陳楊黃趙吳孫]|欧阳|司马|上官)[{CHINESE}]{{1,2}}"
)
_ABOUT_PEOPLE = Pattern(
    r"user|customer|patient|profile|contact|member|employee|student|person|account|e?mail|phone|sign.?up|regist"
    r"|ship|deliver|street|address|billing|guest|passenger|recipient|sender|author|chat"
    r"|display.?name|\bage\b|用户|客户|会员|收|注册|地址|手机"
)
# JSON, pairs, an object or a placeholder.
_DATA = r"\{|\[ ?\{|<DATA>|<CUT>|<\?xml|[\w.-]++=|[\w.]++[({\[]\w++=|\$\d++$|\?$"
_SQL = (
    r"(?:/\*.{0,200}?\*/ ?|\( ?|-- name.*?)?(?:(?-i:SELECT .*?FROM|SELECT [\d<@*])|select (?:[*\d<@\"`]|\w++[.,(]"
    r"|(?:distinct )?\w++(?: as \w++)? from \S++(?: \w++)?(?:;|$| (?:where|order|group|join|limit)))"
    r"|insert into \S++ ?(?:\(|values|select)|update \S++ set \S++ ?=|delete from \S++(?:;|$| where)|with \w++ as ?\()"
)
_FIELD_QUERY = r"[\w.-]++:[^\s/)(]"  # Lucene's
_NOT_TEXT = Pattern(f"{_DATA}|{_SQL}|{_FIELD_QUERY}")
# What else a program may write after `query:`, and an engineer needs.
_NOT_A_SEARCH = Pattern(
    rf"{_NOT_TEXT.source}|(?:/\*|-- name|\(?(?-i:SELECT|INSERT|UPDATE|DELETE|MERGE|REPLACE|UPSERT|WITH|CREATE|ALTER"
    r"|DROP|TRUNCATE|BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|SET|SHOW|EXPLAIN|CALL|EXEC|EXECUTE|PRAGMA|VACUUM"
    r"|ANALYZE|COPY|GRANT|LOCK|USE|DECLARE|MATCH|FROM|GET|POST)\b)"
    r"|(?:create|alter|drop|truncate) (?:table|index|view) \S++ ?(?:[(;]|$|add |on )|(?:begin|commit|rollback);?$"
    r"|show (?:tables|databases|variables|status|create|columns|full)\b"
    r"|(?:query|mutation|subscription)(?: \w++)? ?[({]"  # GraphQL
    r"|(?:sum|avg|max|min|count) (?:by|without) ?\(|[\w.:]++[({\[]|[\w:]++ ?(?:[=!]=|[<>]=? ?(?:\d|<NUM>))"  # PromQL
    r"|[$?*]|<(?-i:(?![A-Z]++>))|<(?:URL|PATH|HOST|IP)>"
    r"|(?-i:[a-z]\w*[A-Z_]\w*|[A-Z][a-z]+[A-Z]\w*|[A-Z]+_[A-Z_]+|[\w-]++(?:[./][\w-]++)+)$"  # an identifier
)
_STRUCTURE = Pattern(r"[{$?]|\[ ?\{|<(?:DATA|CUT|URL|PATH|HOST|IP|KEY)>|\w++[({]|[\w.-]++(?:=|/[\w.-]++$)|\w++\.\w++$")
_NO_VALUE = word_set("""
    null nil none undefined true false n/a unknown empty <nil> %s ok success succeeded done completed started finished
    created updated deleted saved sent accepted skipped
""")
_SLOT = re.compile(SLOT)
_WORDS = re.compile(rf"[{CHINESE}]|(?<![\w.-])[^\W\d_]{{2,}}+(?![\w-]|\.\w)")
_POSTAL = Pattern(
    rf"(?:[^\s=]++ ){{0,2}}?(?:\d++[a-z]?|<NUM>|<ID>|<HEX>),? (?-i:[A-Z][a-z]|[À-ӿ])"
    rf"|{CAPITALISED},? (?:\d|<NUM>|{CAPITALISED})"
    r"|(?:[^\s=]++ ){1,5}?(?:street|st|road|rd|avenue|ave|lane|drive|way|boulevard|blvd|court|place|rue|calle|box"
    r"|parkway|pkwy|highway|hwy|square|crescent|ct|dr|ln|apt|suite|flat)\b"
    rf"|(?:[{CHINESE}\w]|{SLOT}){{0,40}}?[省市区县镇村路街道巷号號區]"
)
_PHONE = Pattern(r"[\"'\\\x02]*+(?P<value>[+(]?\d[\d ()./-]{5,22}\d)")


def _masked(value: str) -> str:
    return apply_edits(value[:200], Masker().edits_for(value[:200].encode(errors="replace").decode()))


def has_words(value: str) -> bool:
    """False for numbers, ids and addresses of machines."""
    return bool(_WORDS.search(_SLOT.sub(" ", _masked(value))))


def _has_letters_and_is_no(code: Pattern, value: str) -> bool:
    if code.compiled.match(value):
        return False
    masked = _masked(value)
    return any(map(str.isalpha, _SLOT.sub("", masked))) and (masked == value or not code.compiled.match(masked))


def _is_text(value: str, text: str) -> bool:
    return _has_letters_and_is_no(_NOT_TEXT, value)


def _is_search(value: str, text: str) -> bool:
    return _has_letters_and_is_no(_NOT_A_SEARCH, value)


def _is_prose(value: str, text: str) -> bool:
    words = _WORDS.findall(_SLOT.sub(" ", _masked(value.replace("+", " "))))
    return len(words) >= (2 if value.isascii() else 4) and _is_search(value, text) and not mentions_failure(value)


def _is_personal(value: str, text: str) -> bool:
    return not _STRUCTURE.compiled.match(value) or value[0].isdigit()


def _is_postal(value: str, text: str) -> bool:
    masked = _masked(value.replace("+", " "))
    return bool(_POSTAL.compiled.match(masked)) and not _STRUCTURE.compiled.match(masked)


def _is_full_name(value: str, text: str) -> bool:
    is_western = " " in value and not value.isupper() and FULL_NAME.compiled.fullmatch(value)
    return bool((is_western or CHINESE_NAME.compiled.fullmatch(value)) and _ABOUT_PEOPLE.compiled.search(text))


def _is_persons_place(value: str, text: str) -> bool:
    return _is_personal(value, text) and bool(_ABOUT_PEOPLE.compiled.search(text))


# Each is given the value, and the text around it.
_TESTS: dict[int, Callable[[str, str], bool]] = {
    Kind.TEXT: _is_text,
    Kind.QUERY: _is_search,
    Kind.NAME: _is_personal,
    Kind.PERSONAL: _is_personal,
    Kind.TEXT_IF_PROSE: _is_prose,
    Kind.ADDRESS_IF_POSTAL: _is_postal,
    Kind.NAME_IF_FULL: _is_full_name,
    Kind.PLACE: _is_persons_place,
}


def _is_record_text(text: str, key_stop: int) -> bool:
    """In JSON, `text` is often the log's own message. It is a person's where the text around it speaks of people."""
    is_json = text.startswith(('"text"', '"text\\'), max(key_stop - 5, 0))
    return is_json and not _ABOUT_PEOPLE.compiled.search(text, max(key_stop - 200, 0), key_stop + 400)


def announced_text(text: str, kind: int, form: int, key_stop: int, start: int) -> Iterable[Edit]:
    if kind == Kind.PHONE:
        return [(*phone.span("value"), SECRET)] if (phone := _PHONE.compiled.match(text, start)) else ()
    if (form != ASSIGNED and kind > Kind.PERSONAL) or _is_record_text(text, key_stop):
        return ()
    if not (found := extent_of(text, kind, form, key_stop, start)):
        return ()
    value, start, stop = found
    around = text[max(start - 200, 0) : min(stop, start + 200) + 200]
    # Anything can be searched for, also `none` or `created`.
    if not value or (value.lower() in _NO_VALUE and "search" not in text[max(key_stop - 12, 0) : key_stop].lower()):
        return ()
    return [(start, stop, TEXT)] if _TESTS[kind](value[:300], around) else ()

"""What a key announces as a person's text, name or address: where it ends, and when it is a program's instead."""

import re
from collections.abc import Callable, Iterable

from logsim.masking._masks import Masker
from logsim.masking.edits import Edit, apply_edits
from logsim.masking.secrets._keys import ASSIGNED, LISTED
from logsim.masking.secrets.causes import follows_failure, without_failures
from logsim.masking.secrets.rules import SECRET, TEXT, Pattern
from logsim.masking.secrets.values import BRACKETED, CHINESE, QUOTED, SLOT
from logsim.scan.secret_names import Kind
from logsim.vocabulary import word_set

_ENCLOSED = Pattern(rf"{QUOTED}|(?={BRACKETED}(?! ?\w))\[.*?\]++|\([^()]*+\)(?! ?[^\W\d])|\([^()]*+\)(?= already| is )")
_IN_URL = Pattern(r"[?&][\w.\[\]-]{1,40}+=$")
_URL_VALUE = Pattern(r"[^\s&\"]*+")
_AMOUNT = r"(?:\d|<NUM>|<TIME>)"
_FIELD_END = Pattern(
    r"\n|\x03| \| | -> | => |\t"
    rf"""|[\s,;&|]["']?(?:[\w.-]{{1,40}}+|{SLOT})["']?(?:=|:(?=["'\d<]))|[,;|] ?["']?[\w.-]{{1,40}}+["']?:"""
    r"| (?:\w+_\w+|(?-i:[a-z]+[A-Z]\w*)|reason|cause|err|status|results?|user|page|took|hits|id|phone|email|city): "
    rf"|[\s，；,;、|](?:[{CHINESE}]{{1,6}}+(?:id)?|\w{{1,20}}+(?=：))[：:=]"
    rf"|[\s，,](?:耗时|用时|共|返回|命中) ?{_AMOUNT}"
    rf"|,? (?:returned|took|matched|found|yielded) (?:{_AMOUNT}|no results)|,? (?:\(|in )(?:[\d.]++ ?m?s\b|<TIME>)"
    rf"| \((?:{_AMOUNT}|\w++[=:])| (?:by|for|from) (?:user|session|client|order|<IP>|\d++\.\d++\.)"
)
_CLOSERS = {"[": "]", "(": ")", "{": "}", "【": "】", "（": "）"}
_CAPITALISED = r"(?-i:[^\W\d_a-z]|[À-ÞĀ-ӿ])(?:[a-z'’.-]|[À-ӿ])*+"
_PARTICLE = "(?:van|von|de|der|den|del|da|di|du|dos|la|le|bin|al|el) "
_FULL_NAME = Pattern(
    rf"{_CAPITALISED}(?:,? (?:{_PARTICLE}){{0,2}}{_CAPITALISED}(?![\w=:])){{0,5}}(?![\w=:])|[{CHINESE}·]++"
)
_CHINESE_NAME = Pattern(
    "(?:[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范"
    f"汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵钱張劉陳楊黃趙吳孫]|欧阳|司马|上官)[{CHINESE}]{{1,2}}"
)
_ABOUT_PEOPLE = Pattern(
    r"user|customer|patient|profile|contact|member|employee|student|person|account|e?mail|phone|sign.?up|regist"
    r"|ship|deliver|street|address|billing|guest|passenger|recipient|sender|author|chat"
    r"|\bage\b|用户|客户|会员|收|注册|地址|手机"
)
# A statement, an expression or an identifier, which an engineer needs.
_CODE = Pattern(
    r"(?:/\*.{0,200}?\*/ ?|\( ?)?(?:(?-i:(?:SELECT|INSERT|UPDATE|DELETE|MERGE|REPLACE|UPSERT|WITH|CREATE|ALTER|DROP"
    r"|TRUNCATE|BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|SET|SHOW|EXPLAIN|CALL|EXEC|EXECUTE|PRAGMA|VACUUM|ANALYZE"
    r"|COPY|GRANT|LOCK|USE|DECLARE|MATCH|FROM|GET|POST)\b)"
    r"|select (?:[*\d<@]|\w++[.,(]|[\"`]|(?:distinct )?\w++(?: as \w++)?"
    r" from \S++(?: \w++)?(?:;|$| (?:where|order|group|join|limit)))"
    r"|insert into \S++ ?(?:\(|values|select)|update \S++ set \S++ ?=|delete from \S++(?:;|$| where)|with \w++ as ?\("
    r"|(?:create|alter|drop|truncate) (?:table|index|view) \S++ ?(?:[(;]|$|add |on )|(?:begin|commit|rollback);?$"
    r"|(?:query|mutation|subscription)(?: \w++)? ?[({]|(?:sum|avg|max|min|count) (?:by|without) ?\()"
    r"|[{$?*]|-- name|\[ ?\{|<(?-i:(?![A-Z]++>))|[\w.:]++[({\[]|[\w.-]++(?:=|:[^\s/])|<(?:DATA|URL|PATH|HOST|IP)>"
    r"|(?-i:[a-z]\w*[A-Z_]\w*|[A-Z][a-z]+[A-Z]\w*|[A-Z]+_[A-Z_]+|[\w-]++(?:[./][\w-]++)+)$"
)
_STRUCTURE = Pattern(r"[{$?]|\[ ?\{|<(?:DATA|URL|PATH|HOST|IP|KEY)>|\w++[({]|[\w.-]++(?:=|/[\w.-]++$)|\w++\.\w++$")
# These head the program's own remarks: `Note: the cache is cold`, `search: index rebuilt`.
_LABEL = Pattern(r"(?:notes?|(?-i:(?<![a-z] )[sS]earch))$")
_NO_VALUE = word_set("""
    null nil none undefined true false n/a unknown empty <nil> %s ok success succeeded done completed started finished
    created updated deleted saved sent accepted skipped
""")
_SLOT = re.compile(SLOT)
_WORDS = re.compile(rf"[{CHINESE}]|(?<![\w.-])[^\W\d_]{{2,}}+(?![\w-]|\.\w)")
_POSTAL = Pattern(
    rf"(?:[^\s=]++ ){{0,2}}?(?:\d++[a-z]?|<NUM>|<ID>|<HEX>),? (?-i:[A-Z][a-z]|[À-ӿ])"
    rf"|{_CAPITALISED},? (?:\d|<NUM>|{_CAPITALISED})"
    r"|(?:[^\s=]++ ){1,5}?(?:street|st|road|rd|avenue|ave|lane|drive|way|boulevard|blvd|court|place|rue|calle|box)\b"
    rf"|(?:[{CHINESE}\w]|{SLOT}){{0,40}}?[省市区县镇村路街道巷号號區]"
)
_PHONE = Pattern(r"[\"'\\\x02]*+(?P<value>[+(]?\d[\d ().-]{5,22}\d)")


def _masked(value: str) -> str:
    return apply_edits(value[:200], Masker().edits_for(value[:200].encode(errors="replace").decode()))


def has_words(value: str) -> bool:
    """False for numbers, ids and addresses of machines."""
    return bool(_WORDS.search(_SLOT.sub(" ", _masked(value))))


def _is_text(value: str, text: str) -> bool:
    masked = _masked(value)
    return not (_CODE.compiled.match(value) or _CODE.compiled.match(masked)) and (
        any(map(str.isalpha, _SLOT.sub("", masked))) or has_words(value)
    )


def _is_prose(value: str, text: str) -> bool:
    words = _WORDS.findall(_SLOT.sub(" ", _masked(value.replace("+", " "))))
    return len(words) >= (2 if value.isascii() else 4) and _is_text(value, text)


def _is_personal(value: str, text: str) -> bool:
    return not _STRUCTURE.compiled.match(value) or value[0].isdigit()


def _is_postal(value: str, text: str) -> bool:
    masked = _masked(value.replace("+", " "))
    return bool(_POSTAL.compiled.match(masked)) and not _STRUCTURE.compiled.match(masked)


def _is_full_name(value: str, text: str) -> bool:
    is_western = " " in value and not value.isupper() and _FULL_NAME.compiled.fullmatch(value)
    return bool((is_western or _CHINESE_NAME.compiled.fullmatch(value)) and _ABOUT_PEOPLE.compiled.search(text))


def _is_persons_place(value: str, text: str) -> bool:
    return _is_personal(value, text) and bool(_ABOUT_PEOPLE.compiled.search(text))


# Each is given the value, and the text around it.
_TESTS: dict[int, Callable[[str, str], bool]] = {
    Kind.TEXT: _is_text,
    Kind.NAME: _is_personal,
    Kind.PERSONAL: _is_personal,
    Kind.TEXT_IF_PROSE: _is_prose,
    Kind.ADDRESS_IF_POSTAL: _is_postal,
    Kind.NAME_IF_FULL: _is_full_name,
    Kind.PLACE: _is_persons_place,
}


def _bare_end(text: str, kind: int, start: int) -> int:
    """A value without quotes runs to the next field, or to the bracket or quote that closes around its key."""
    before = text[max(start - 2000, 0) : start]
    if _IN_URL.compiled.search(before[-42:]) and (found := _URL_VALUE.compiled.match(text, start)):
        return found.end()
    if kind in (Kind.NAME, Kind.NAME_IF_FULL, Kind.PLACE) and (found := _FULL_NAME.compiled.match(text, start)):
        return found.end()
    stop = found.start() if (found := _FIELD_END.compiled.search(text, start)) else len(text)
    if before.count('"') % 2 and (quote := text.find('"', start, stop)) >= 0:
        stop = quote
    for opener, closer in _CLOSERS.items():
        if before.count(opener) > before.count(closer):
            place = start - 1
            while (place := text.find(closer, place + 1, stop)) >= 0:
                if text.count(closer, start, place) >= text.count(opener, start, place):
                    stop = place
    return stop


def _trimmed(text: str, start: int, stop: int) -> tuple[int, int]:
    value = text[start:stop]
    return stop - len(value.lstrip()), start + len(value.rstrip(" \n,;，；-\\"))


def _is_label(text: str, key_stop: int) -> bool:
    return text.startswith((":", " :"), key_stop) and bool(_LABEL.compiled.search(text, max(key_stop - 9, 0), key_stop))


def _is_record_text(text: str, key_stop: int) -> bool:
    """In JSON, `text` is often the log's own message. It is a person's where the text around it speaks of people."""
    is_json = text.startswith(('"text"', '"text\\'), max(key_stop - 5, 0))
    return is_json and not _ABOUT_PEOPLE.compiled.search(text, max(key_stop - 200, 0), key_stop + 400)


def announced_text(text: str, kind: int, form: int, key_stop: int, start: int) -> Iterable[Edit]:
    if kind == Kind.PHONE:
        return [(*found.span("value"), SECRET)] if (found := _PHONE.compiled.match(text, start)) else ()
    if form != ASSIGNED and kind > Kind.PERSONAL:
        return ()
    if _is_record_text(text, key_stop):
        return ()
    if enclosed := _ENCLOSED.compiled.match(text, start):
        if form == LISTED and not (text.startswith((")", "]"), enclosed.end()) and _opens_pair(text, key_stop)):
            return ()
        stop = enclosed.end()
        value = enclosed[0].strip("\\\"'`“”‘’「」『』【】\x02\x03[]() ")
        if not value or not any(without_failures(value, 0, len(value), is_quoted=True)):
            return ()
        spans = [(start, stop)]
    else:
        start, stop = _trimmed(text, start, _bare_end(text, kind, start))
        is_cause = (
            ":" in text[key_stop:start] and kind in (Kind.TEXT, Kind.TEXT_IF_PROSE) and follows_failure(text, key_stop)
        )
        if (
            is_cause
            or _is_label(text, key_stop)
            or (start > key_stop + 1 and text[key_stop] == "=" and "=" in text[start:stop])
        ):
            return ()
        spans = [_trimmed(text, *span) for span in without_failures(text, start, stop, is_quoted=False)]
        value = text[slice(*spans[0])] if spans else ""
    if not value or value.lower() in _NO_VALUE or not _TESTS[kind](value, text[max(start - 200, 0) : stop + 200]):
        return ()
    return [(*span, TEXT) for span in spans]


def _opens_pair(text: str, key_stop: int) -> bool:
    """`("full_name", "Amy")` is a pair, and the end of `("id", "full_name", "age")` is not."""
    return bool(re.search(r"""[(\[]b?\\*["'][\w.-]+$""", text[max(key_stop - 60, 0) : key_stop]))

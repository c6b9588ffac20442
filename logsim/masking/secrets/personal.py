"""What a key announces as a person's text, name or address: where it ends, and when it is a program's instead."""

import re
from collections.abc import Callable, Iterable

from logsim.masking._masks import Masker
from logsim.masking.edits import Edit, apply_edits
from logsim.masking.secrets._keys import ASSIGNED, LISTED
from logsim.masking.secrets.causes import follows_failure, mentions_failure, without_failures
from logsim.masking.secrets.rules import SECRET, TEXT, Pattern
from logsim.masking.secrets.values import BRACKETED, CHINESE, QUOTED, SLOT
from logsim.scan.secret_names import Kind
from logsim.vocabulary import word_set

LONGEST_FIELD = 1000  # a bare value that has not ended by then takes the rest of the text

_ENCLOSED = Pattern(rf"{QUOTED}|(?={BRACKETED}(?! ?\w))\[.*?\]++|\([^()]*+\)(?! ?[^\W\d])|\([^()]*+\)(?= already| is )")
_IN_URL = Pattern(r"[?&][\w.\[\]-]{1,40}+=$")
_PAIR = Pattern(r"[\w.-]++=")
_URL_VALUE = Pattern(r"[^\s&\"]*+")
_AMOUNT = r"(?:\d|<NUM>|<TIME>)"
_FIELD_END = Pattern(
    r"(?=[\s\x03,;&|，；、])(?:\n|\x03| \| | -> | => |\t"
    rf"""|[\s,;&|]["']?(?:[\w.-]{{1,40}}+|{SLOT})["']?(?:=|:(?=["'\d<]))|[,;|] ?["']?[\w.-]{{1,40}}+["']?:"""
    r"| (?:\w+_\w+|(?-i:[a-z]+[A-Z]\w*)|reason|cause|err|status|results?|user|page|took|hits|id|phone|email|city): "
    rf"|[\s，；,;、|](?:[{CHINESE}]{{1,6}}+(?:id)?|\w{{1,20}}+(?=：))[：:=]"
    rf"|[\s，,](?:耗时|用时|共|返回|命中) ?{_AMOUNT}"
    rf"|,? (?:returned|took|matched|found|yielded) (?:{_AMOUNT}|no results)|,? (?:\(|in )(?:[\d.]++ ?m?s\b|<TIME>)"
    rf"| \((?:{_AMOUNT}|\w++[=:])| (?:by|for|from) (?:(?:user|session|client|order) [\w-]*?[\d<]|<IP>|\d++\.\d++\.))"
)
_CLOSERS = {"[": "]", "(": ")", "{": "}", "【": "】", "（": "）"}
CAPITALISED = r"(?-i:[^\W\d_a-z]|[À-ÞĀ-ӿ])(?:[a-z'’.-]|[À-ӿ])*+"
_PARTICLE = "(?:van|von|de|der|den|del|da|di|du|dos|la|le|bin|al|el) "
_FULL_NAME = Pattern(
    rf"{CAPITALISED}(?:,? (?:{_PARTICLE}){{0,2}}{CAPITALISED}(?![\w=:])){{0,5}}(?![\w=:])|[{CHINESE}·]++"
)
CHINESE_NAME = Pattern(
    "(?:[王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范"
    f"汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫段雷龙黎史陶贺毛郝顾龚邵钱張劉陳楊黃趙吳孫]|欧阳|司马|上官)[{CHINESE}]{{1,2}}"
)
_ABOUT_PEOPLE = Pattern(
    r"user|customer|patient|profile|contact|member|employee|student|person|account|e?mail|phone|sign.?up|regist"
    r"|ship|deliver|street|address|billing|guest|passenger|recipient|sender|author|chat"
    r"|display.?name|\bage\b|用户|客户|会员|收|注册|地址|手机"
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
    r"|show (?:tables|databases|variables|status|create|columns|full)\b|[\w:]++ ?(?:[=!]=|[<>]=? ?(?:\d|<NUM>))"
    r"|(?:query|mutation|subscription)(?: \w++)? ?[({]|(?:sum|avg|max|min|count) (?:by|without) ?\()"
    r"|[{$?*]|-- name|\[ ?\{|<(?-i:(?![A-Z]++>))|[\w.:]++[({\[]|[\w.-]++(?:=|:[^\s/])|<(?:DATA|URL|PATH|HOST|IP)>"
    r"|(?-i:[a-z]\w*[A-Z_]\w*|[A-Z][a-z]+[A-Z]\w*|[A-Z]+_[A-Z_]+|[\w-]++(?:[./][\w-]++)+)$"
)
_STRUCTURE = Pattern(r"[{$?]|\[ ?\{|<(?:DATA|URL|PATH|HOST|IP|KEY)>|\w++[({]|[\w.-]++(?:=|/[\w.-]++$)|\w++\.\w++$")
# These head the program's own remarks: `Note: the cache is cold`, `search: index rebuilt`.
_LABEL = Pattern(r"(?-i:(?<![a-z] ))(?:notes?|search)$")
_NO_VALUE = word_set("""
    null nil none undefined true false n/a unknown empty <nil> %s ok success succeeded done completed started finished
    created updated deleted saved sent accepted skipped
""")
_SLOT = re.compile(SLOT)
_WORDS = re.compile(rf"[{CHINESE}]|(?<![\w.-])[^\W\d_]{{2,}}+(?![\w-]|\.\w)")
_POSTAL = Pattern(
    rf"(?:[^\s=]++ ){{0,2}}?(?:\d++[a-z]?|<NUM>|<ID>|<HEX>),? (?-i:[A-Z][a-z]|[À-ӿ])"
    rf"|{CAPITALISED},? (?:\d|<NUM>|{CAPITALISED})"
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
    if _CODE.compiled.match(value):
        return False
    masked = _masked(value)
    return any(map(str.isalpha, _SLOT.sub("", masked))) and (masked == value or not _CODE.compiled.match(masked))


def _is_prose(value: str, text: str) -> bool:
    words = _WORDS.findall(_SLOT.sub(" ", _masked(value.replace("+", " "))))
    return len(words) >= (2 if value.isascii() else 4) and _is_text(value, text) and not mentions_failure(value)


def _is_personal(value: str, text: str) -> bool:
    return not _STRUCTURE.compiled.match(value) or value[0].isdigit()


def _is_postal(value: str, text: str) -> bool:
    masked = _masked(value.replace("+", " "))
    return bool(_POSTAL.compiled.match(masked)) and not _STRUCTURE.compiled.match(masked)


def _is_full_name(value: str, text: str) -> bool:
    is_western = " " in value and not value.isupper() and _FULL_NAME.compiled.fullmatch(value)
    return bool((is_western or CHINESE_NAME.compiled.fullmatch(value)) and _ABOUT_PEOPLE.compiled.search(text))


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
    if (
        before.endswith("=")
        and _IN_URL.compiled.search(before[-42:])
        and (found := _URL_VALUE.compiled.match(text, start))
    ):
        return found.end()
    if kind in (Kind.NAME, Kind.NAME_IF_FULL, Kind.PLACE) and (found := _FULL_NAME.compiled.match(text, start)):
        return found.end()
    stop = found.start() if (found := _FIELD_END.compiled.search(text, start, start + LONGEST_FIELD)) else len(text)
    if before.count('"') % 2 and (quote := text.find('"', start, stop)) >= 0:
        stop = quote
    for opener, closer in _CLOSERS.items():
        if opener in before and before.count(opener) > before.count(closer):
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


def _opens_pair(text: str, key_stop: int) -> bool:
    """`("full_name", "Amy")` is a pair, and the end of `("id", "full_name", "age")` is not."""
    return bool(re.search(r"""[(\[]b?\\*["'][\w.-]+$""", text[max(key_stop - 60, 0) : key_stop]))


def _enclosed(text: str, form: int, key_stop: int, found: re.Match[str]) -> tuple[str, int, int] | None:
    if form == LISTED and not (text.startswith((")", "]"), found.end()) and _opens_pair(text, key_stop)):
        return None
    value = found[0].strip("\\\"'`“”‘’「」『』【】\x02\x03[]() ")
    return (value, *found.span()) if without_failures(value, 0, len(value), is_quoted=True) else None


def _bare(text: str, kind: int, key_stop: int, start: int) -> tuple[str, int, int] | None:
    mark = text[key_stop:start]
    if ":" in mark and kind in (Kind.TEXT, Kind.TEXT_IF_PROSE) and follows_failure(text, key_stop):
        return None
    if _is_label(text, key_stop) or (mark == "= " and _PAIR.compiled.match(text, start)):  # `comment= user=7` is empty
        return None
    span = without_failures(text, *_trimmed(text, start, _bare_end(text, kind, start)), is_quoted=False)
    if not span:
        return None
    start, stop = _trimmed(text, *span)
    return text[start:stop], start, stop


def announced_text(text: str, kind: int, form: int, key_stop: int, start: int) -> Iterable[Edit]:
    if kind == Kind.PHONE:
        return [(*phone.span("value"), SECRET)] if (phone := _PHONE.compiled.match(text, start)) else ()
    if (form != ASSIGNED and kind > Kind.PERSONAL) or _is_record_text(text, key_stop):
        return ()
    enclosed = _ENCLOSED.compiled.match(text, start)
    if not (found := _enclosed(text, form, key_stop, enclosed) if enclosed else _bare(text, kind, key_stop, start)):
        return ()
    value, start, stop = found
    around = text[max(start - 200, 0) : min(stop, start + 200) + 200]
    # Anything can be searched for, also `none` or `created`.
    if not value or (value.lower() in _NO_VALUE and "search" not in text[max(key_stop - 12, 0) : key_stop].lower()):
        return ()
    return [(start, stop, TEXT)] if _TESTS[kind](value[:300], around) else ()

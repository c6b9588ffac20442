"""Secrets that a sentence, a validation message or a tag names."""

import re
from collections.abc import Iterable

from logsim.masking.edits import Edit
from logsim.masking.secrets.causes import follows_failure
from logsim.masking.secrets.rules import SECRET, TEXT, Pattern, Rule, each_pair
from logsim.masking.secrets.values import BARE, QUOTE, SLOT, VALUE, is_state, unless_plain, unless_state
from logsim.scan._secret_names import key_kind
from logsim.scan.secret_names import CHINESE_SECRETS, Kind

_PASSWORD = "passw(?:or)?d|pass[_-]?(?:phrase|code)"
_STRONG = rf"{_PASSWORD}|secret|token|(?:api|access|private|secret|license)[_ -]?key"
_CHINESE = "|".join(CHINESE_SECRETS.split())
_NOT_A_VERB = r"(?![a-z]{2,20}(?:ed|ing)\b|(?:re)?set\b|now\b|an?\b|being\b|still\b|already\b|correct\W*$|sent\b|in\b)"
_SET_TO = "是|已?被?(?:重置|修改|设置|更新|改|设)?[为為成](?!功)"
_COMPARED = r"[^\s,)]++"
_SLOTS = {Kind.SECRET: SECRET, Kind.SECRET_IF_LAST: SECRET, Kind.PHONE: SECRET}
_SLOTS |= dict.fromkeys((Kind.TEXT, Kind.NAME, Kind.PERSONAL), TEXT)
_REFUSED = Pattern("(?:failed|invalid|wrong|bad|incorrect) $")
_LINE_END = Pattern(r"""["}]* ?(?:$|\n)""")
_FIELD = re.compile(r"[\w.-]{2,64}+|<KEY>")
_FIELD_AFTER = Pattern(
    r"\W{0,4}(?:(?:(?:provided |supplied |is not valid |is invalid )?(?:for|at|in|of)) "
    r"(?:the )?(?:field |property |parameter |option |flag )?"
    r"|(?:msg\W[^}]{0,100}?)?(?:path|param|field|property)\W{1,8}+)\W{0,4}(?P<key>[\w.-]++|<KEY>)"
)
_KUBERNETES_NAME = Pattern(r"secret (?-i:[a-z]{2,}(?:-[a-z0-9]+)+)\W?")
_NOUN = Pattern(r"\w+(?:ed|ing|tion)|field|hash|value|reset|change|input|given|parameter|you|complexity|history|login")


def _by_key(found: re.Match[str]) -> Iterable[Edit]:
    slot = _SLOTS.get(Kind(key_kind(found["key"])))
    return [(*found.span("value"), slot)] if slot else ()


def _after_purpose(found: re.Match[str]) -> Iterable[Edit]:
    """After a failure, or after a name other than a password's, only a single last word is the secret."""
    text, start = found.string, found.start()
    is_doubtful = found["other"] or follows_failure(text, start) or _REFUSED.compiled.search(text, start - 12, start)
    return () if is_doubtful and not _LINE_END.compiled.match(text, found.end()) else unless_state(found)


def _rejected_value(found: re.Match[str]) -> Iterable[Edit]:
    """The field is named just after the value, or somewhere before it: then the nearest known name counts."""
    text, start = found.string, found.start()
    if after := _FIELD_AFTER.compiled.match(text, found.end()):
        names = [after["key"]]
    else:
        before = re.split(r"value\W|\]; ", text[max(start - 160, 0) : start])[-1]
        names = [name for name in _FIELD.findall(before) if name.lower() not in ("key", "query", "text", "search")]
    slot = next(filter(None, (_SLOTS.get(Kind(key_kind(name))) for name in reversed(names))), None)
    return [(*found.span("value"), slot)] if slot and not is_state(found) else ()


def _is_noun(word: str) -> bool:
    """`password length is too short` names no password."""
    return bool(key_kind(f"password_{word}") != Kind.SECRET or _NOUN.compiled.fullmatch(word))


IN_WORDS = [
    Rule(
        each_pair("password|passwd|phrase|code|key|token|secret", " is | was | set to | reset to | changed to ")
        + "|password is:|password was:|password has been|password updated to|with password |using password "
        + "|and password |with pass |with pwd ",
        rf"(?:(?:{_PASSWORD}|api key|(?:your|new|client|shared) token"
        r"|(?:the|your|new|client|shared) secret) "
        rf"(?:(?:is |was |has been )?(?:set|reset|changed|updated) to|is now|is|was):?"
        r"|(?:with|using|user(?:name)?:? (?!name |id )\S{1,80}+ and) password|with (?:pass|pwd)(?= \S++$)) "
        rf"{_NOT_A_VERB}{VALUE}",
        judge=unless_plain,
    ),
    Rule(  # `Password for the admin user (change it soon): ...`, but not `Changed password for user: amy`
        "password|passwd|passphrase|token for|key for|secret for",
        rf"(?:{_PASSWORD}|(?P<other>token|secret|api key)(?= for)) (?:\w{{1,12}} ){{0,2}}?"
        r"(?:for|of|to(?= proceed| log))"
        r"(?: (?!from )(?:[^\s:]|:(?! )){1,80}+){1,12}?"
        rf"(?:(?<! user)(?<!account)(?<!name)(?<! id)(?<!mail): | is {_NOT_A_VERB}){VALUE}",
        marks=": | is ",
        judge=_after_purpose,
    ),
    Rule(
        "password",
        rf"password (?:\w{{1,12}} ){{0,4}}?(?:changed|updated) from (?!<IP>|[\d.]+ )(?P<value>\S++ to {BARE})",
        marks="changed from|updated from",
    ),
    Rule(
        "password |api key ",
        rf"(?:password|api key) {VALUE} (?:is (?:too|not|invalid)"
        r"|does not (?:meet|match|satisfy)|must (?:be|contain|have))",
        marks=" is too| is not| is invalid| does not| must ",
        judge=lambda found: () if _is_noun(found["value"]) else unless_plain(found),
    ),
    Rule(  # `password must have 8 characters, got '...'`, `password too short: ...`
        "password",
        rf"password (?:.{{0,100}}? (?:got|received|given|but was):? (?={QUOTE})"
        rf"|(?:is )?too (?:short|long|weak|common): (?!\d|<NUM>)(?=\S++$)){VALUE}",
        marks=" got| received| given| but was| too ",
        judge=unless_state,
    ),
    Rule(  # `token mismatch: expected ..., got ...`
        "mismatch|not match|n't match",
        rf"(?:{_STRONG}|signature|\botp) (?:mismatch|(?:does|did)(?: not|n't) match)\W{{1,3}}"
        rf"expected[:= ] ?(?P<value>{_COMPARED}),? (?:but )?(?:got|received|actual|was)[:= ] ?(?P<other>{_COMPARED})",
        marks="expected",
        judge=lambda found: [(*found.span(group), SECRET) for group in ("value", "other")],
    ),
    Rule(
        "valid pass|valid api|valid token|valid secret|weak pass|common pass",
        rf"(?={QUOTE})(?<!\w){VALUE} is (?:not an? valid|an invalid|a weak|a common) (?:{_STRONG})",
    ),
    Rule(
        each_pair("password|passwd|passphrase|token", "(| (|[| [|` ("),
        rf"(?:{_PASSWORD}|token)`? ?[(\[](?!again|optional)(?P<value>(?P<bare>[^\s()\[\]]{{4,200}}+))[)\]](?!:)",
        judge=unless_state,
    ),
    Rule(_CHINESE, rf"(?:{_CHINESE}) ?\[(?P<value>(?P<bare>[!-Z^-~]{{4,200}}+))\]", marks="[", judge=unless_state),
    Rule(
        "bearer ",
        rf"bearer (?:token (?={SLOT}|[\w.~+/-]{{16}}))?(?!auth|tokens){VALUE}",
        judge=unless_state,
    ),
    Rule(_CHINESE, rf"(?:{_CHINESE})(?:(?:{_SET_TO})[:：]? ?| ?(?=[!-~]{{4}})(?![(\[:=])){VALUE}", judge=unless_state),
    Rule(
        "pass|pwd|secret|token|key|pin|otp",
        rf"(?P<key>(?<![\w.-])[\w.-]{{2,64}}+|<KEY>) ?(?:(?:的值)?(?:{_SET_TO})|的值)[:：]? ?{VALUE}",
        marks="是|为|為|改成|的值",
        judge=lambda found: () if is_state(found) else _by_key(found),
    ),
    Rule(
        "rejected value|invalid value|invalidvalue|invalid_value|rejectedvalue|attemptedvalue|attempted value"
        "|with value|input_value|bad value",
        rf"(?:(?:rejected|invalid|attempted|with|input|bad)[ _]?value{QUOTE}?(?: ?[=:] ?| (?=[\[\"'`\\]))){VALUE}",
        judge=_rejected_value,
    ),
    Rule(
        "value '|value \"|value \\|value\":|value\\|value':|value: ",
        rf"\bvalue{QUOTE}?:? ?(?={QUOTE}){VALUE}(?= (?:at|for|is) |, ?{QUOTE}?(?:msg|path|param|field|property))",
        marks=" at | for |msg|path|param|field|property",
        judge=lambda found: _rejected_value(found) if _FIELD_AFTER.compiled.match(found.string, found.end()) else (),
    ),
    Rule(  # the masks may take a closing tag for a path
        "</",
        r"<(?P<key>[^\s<>/]{1,64}+|<KEY>)(?: [^<>]{0,200}+)?>"
        r"(?P<value>(?:[^<]|<!|(?-i:<(?!KEY)[A-Z]{2,6}>))++)<(?:/|<PATH>|<KEY>)",
        judge=_by_key,
    ),
]

IN_VALUES = [
    Rule(
        "verification code|security code|login code|time code|reset code|your code|otp |cvv |cvc |pin ",
        r"\b(?:(?:verification|security|login|one.time|reset|your) code|t?otp|cv[vc]|pin)(?: is)?:? "
        r"(?P<value>\d{3,8})\b",
    ),
    Rule(  # a word with a digit in it, straight after the name
        each_pair("password|passwd|phrase|passcode|pass_code|pass-code|secret|token|otp", " ")
        + f"|{each_pair('api|access|private|secret|license', 'key |_key |-key | key ')}",
        rf"(?:{_STRONG}|\botp) (?P<value>(?=[^\s\d]{{0,64}}+\d)(?=\S{{4}})(?![\w.-]+[=/]\w|\*v\d){BARE})",
        judge=lambda found: () if _KUBERNETES_NAME.compiled.fullmatch(found[0]) else [(*found.span("value"), SECRET)],
    ),
]

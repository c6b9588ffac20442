"""Finds secrets. Each pattern's group `value` is the secret. The time they take is bounded by the message's limit."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from logsim.masking._gate import Gate
from logsim.masking.edits import Edit, apply_edits, edits_by_pattern, without_overlaps
from logsim.patterns import compile_pattern

SECRET = "<SECRET>"


class _Rule:
    def __init__(self, hints: str, pattern: str, marks: str = "") -> None:
        """Every match holds one of the `hints`, which spaces part, and one of the `marks`, which bars part."""
        self.signs, self._pattern = (hints.split(), marks.split("|")), pattern

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self._pattern, re.IGNORECASE | re.ASCII)


# The names of secrets.
_PART = r"(?:(?<![a-z])|(?-i:(?=[A-Z][a-z])))"  # where a part of a name starts: `user_pin`, `userPin`, not `spin`
_CHINESE = "密码|密碼|口令|密钥|密鑰|秘钥|金鑰|私钥|私鑰|令牌|權杖|凭证|憑證|凭据|验证码|驗證碼|授权码"
_PASSWORD = "passw(?:or)?[dt]|pass[_-]?(?:phrase|code|word|wrd)"
_STRONG = rf"{_PASSWORD}|secret(?!ar)|credential|creds|client_?assertion|token(?!i[sz])|(?:api|access|private)[_ -]?key"
_WEAK = (
    "(?<!mon|don|tur|hoc|joc|hot)keys?|(?<!by)(?<!com|sur)pass|pwd?|pswd?|psk|jwt|cookie|authorization|signature"
    f"|sess(?:ion)?[_-]?id|{_PART}(?:auth|pin|t?otp|cv[vc])"
)
_ABOUT_A_SECRET = (  # `password_file` and `tokens=512` hold none
    r"[_.-]?(?:name|file|path|dir|url|uri|endpoint|policy|type|len|length|size|count|ttl|age|expir\w*+|provider|less"
    r"|used|usage|limit|required|enabled)\b|(?<=token)s\W{1,4}(?:\d|NUM>)"
)
_COULD_START = r"(?=[acjkopst][aceiloprstuvw]|<|[^\0-\x7f])"  # rules out most places before the long lists are tried
_NAME = (
    rf"(?:(?:{_STRONG})(?!{_ABOUT_A_SECRET})[\w.-]{{0,24}}+"
    rf"|(?:{_WEAK})(?:[_.-]?(?:v?\d{{1,3}}|id|hash|value|string|data|code|hex|b64|base64))?|<KEY>|{_CHINESE})"
)
_STRONG_HINTS = f"pass secret cred assertion token key {_CHINESE.replace('|', ' ')}"
_NAME_HINTS = (
    f"{_STRONG_HINTS} pw psw psk jwt cookie auth signature pin otp cvv cvc "
    "sessid sess_id sess-id sessionid session_id session-id"
)

# Their values. In JSON inside JSON, a quote closes a string only with as many backslashes as the one that opened it.
_QUOTE = r"""(?:\\{0,7}+["']|&quot;)"""
_QUOTED = (
    r"""(?P<escape>\\{0,7}+)"(?:[^\\"]++|\\\\(?P=escape)(?P=escape)|(?!(?P=escape)")\\++"?)*+(?:(?P=escape)")?"""
    r"""|'(?:[^'\\]|\\.|'')*+'?|`[^`]*+`?|[“‘「『【][^”’」』】]*+.?|\x02[^\x03]*+\x03?|&quot;(?:(?!&quot;).)*+"""
)
_BRACKETED = r"[\[{](?:[^\[\]{}]|[\[{](?:[^\[\]{}]|[\[{][^\]}]*+.?)*+.?)*+.?"
# A bare value may hold any mark, so it ends only at white space or where the next field starts.
_NEXT_FIELD = r"""(?:\\{0,7}+")?[,;&](?:\\{0,7}+["'])?[\w.-]{1,40}+(?:\\{0,7}+["'])?[=:]|"?[,;)\]}]{1,3}+(?:\s|$)"""
_BARE = rf"(?:(?!{_NEXT_FIELD})[^\s，。；\x03])++"
_SCHEME = "(?:bearer|basic|digest|token|negotiate|ntlm|apikey|bot|aws4-hmac-sha256) ++"
# What follows the name in an error is its cause: `Invalid token: expired`, `read secret: permission denied`.
_NO_SECRET = (
    r"(?!(?:(?:null|nil|none|true|false|yes|no|not|ok|empty|missing|required|invalid|valid|incorrect|wrong|weak|too"
    r"|expired|revoked|malformed|mismatch|unknown|unauthorized|forbidden|denied|refused|rejected|accepted|changed"
    r"|updated|failed|failure|success|error|unable|cannot|could|unexpected|timeout|timed|eof|connection|permission"
    r"|context|dial|authentication|signature|token|the|about|for|(?:is|was|has)(?= ))[.,;:!)]?(?:\s|$)"
    r"|(?:null|true|false)[,}]|(?:空|错误|不正确|无效|失败|成功|已?(?:过期|失效)|不存在|不能为空)(?:[\s，。；！]|$)))"
)
_VALUE = rf"(?P<value>{_QUOTED}|{_BRACKETED}(?:(?=\w){_BARE})?|{_SCHEME}{_NO_SECRET}{_BARE}|{_NO_SECRET}{_BARE})"
_SET_TO = "是|已?被?(?:重置|修改|设置|更新|改|设)?[为為成](?!功)"
_ASSIGNED = rf"{_QUOTE}?[\])]?[ \t]*+(?:=>|->|:=|[:=：＝]{{1,2}}+(?<!::)|{_SET_TO})\s*+"
_NOT_A_CLAUSE = r"(?!(?<![\w.-])(?:auth|key): [a-z]++ \S)"  # `auth: server unreachable`

# These leave words in a template, so they also run on masked text.
_IN_WORDS = [
    _Rule(
        "key",
        r"(?P<value>-----BEGIN [A-Z <>]{0,40}PRIVATE KEY(?s:.*?)(?:-----END [A-Z <>]{0,40}-----|\Z))",
        marks="-----",
    ),
    _Rule("cookie", rf"""cookie{_ASSIGNED}(?P<value>[^"'\s\\=]{{1,200}}+=[^"'\n\x03]*+)"""),
    _Rule(
        _NAME_HINTS,
        rf"{_COULD_START}{_NOT_A_CLAUSE}{_NAME}(?: (?:provided|supplied|given|entered))?{_ASSIGNED}{_VALUE}",
        marks=":|=|：|＝|是|为|為|成|->",
    ),
    _Rule(
        _NAME_HINTS,  # {"name": "DB_PASSWORD", "value": ...}, and ("password", ...)
        rf"{_COULD_START}(?:{_NAME}{_QUOTE}?[,\x03]? ?{_QUOTE}?(?<!\w)value{_ASSIGNED}"
        rf"|(?:{_STRONG}|authorization|cookie){_QUOTE}, ?b?(?={_QUOTE})(?!\S{{1,60}}?:))"
        rf"{_VALUE}",
        marks="\"|'|&quot;|value",
    ),
    _Rule(
        f"{_STRONG_HINTS} identified",
        rf"(?:(?:{_STRONG})(?: is | |\()|identified (?:with \S{{1,40}} )?by |<KEY>|{_CHINESE})(?P<value>{_QUOTED})",
        marks="\"|'|`|“|‘|「|『|【|\x02|&quot;",
    ),
    _Rule(
        "pass token",
        rf"(?:{_PASSWORD}|token) ?[(\[【]{_NO_SECRET}(?P<value>[^\s()\[\]]{{4,200}}+)[)\]]",
        marks=")|]",
    ),
    _Rule(
        f"{_STRONG_HINTS} pwd bearer",
        rf"(?:--[\w.-]{{0,40}}?(?:{_STRONG}|key|pass|pwd|<KEY>) ++(?!-)|sshpass -p ?|(?:with|using) password "
        rf"|(?:{_PASSWORD}|api key) (?:is|was|(?:set|reset|changed) to) (?![a-z]{{2,20}}ed\b|reset|set|now)"
        rf"|bearer ++(?!auth)|bearer token ++(?=<[A-Z]|[\w.~+/-]{{16}})|(?:{_CHINESE}) ?(?=[!-~]{{4}})(?![(\[:=]))"
        rf"{_VALUE}",
        marks=f"--|sshpass|with pass|using pass| is | was | to |bearer|{_CHINESE}",
    ),
    _Rule(  # `password for bob: ...`, but not sshd's `Failed password for bob from ...`
        "pass",
        rf"(?<!failed |nvalid )(?:{_PASSWORD}) (?:\w{{1,12}} ){{0,2}}?(?:for|of) (?:\w{{1,12}} )?[^\s:]{{1,80}}+"
        rf"(?:: | is (?![a-z]{{2,20}}ed\b)){_VALUE}",
        marks=": | is ",
    ),
    _Rule("curl", rf"\bcurl (?:(?!curl ).){{0,500}}?(?:-u|--user)[ =]?{_VALUE}"),
    _Rule("docker redis-cli", rf"\b(?:docker login(?: \S++){{0,8}}? -p|redis-cli(?: \S++){{0,8}}? -a) {_VALUE}"),
    _Rule(
        "requirepass auth",
        rf"(?:requirepass|\"AUTH\"|(?-i:AUTH (?:PLAIN|LOGIN))) {_VALUE}",
        marks='requirepass|auth"|auth ',
    ),
    _Rule("mysql", rf"\bmysql[a-z]{{0,8}}(?:(?!mysql).){{0,500}}? -p{_VALUE}"),
    _Rule(  # the masks take a closing tag for a path
        _NAME_HINTS,
        rf"<[^\s<>/]{{0,40}}?{_NAME}(?: [^<>]{{0,200}}+)?>"
        r"(?P<value>(?:[^<]|<!|(?-i:<(?!KEY)[A-Z]{2,6}>))++)<(?:/|<PATH>|<KEY>)",
        marks="</|<path>|<key>",
    ),
    _Rule(
        "eyj sk_ rk_ sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat glpat xox akia asia aiza",
        r"(?<![\w-])(?P<value>(?-i:eyJ[\w-]{8,}+\.[\w.-]*+|[sr]k_(?:live|test)_[\w-]{8,}+|sk-\w[\w-]{19,}+"
        r"|gh[pousr]_\w{16,}+|github_pat_\w++|glpat-[\w-]++|xox[a-z]-[\w-]++|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{30,}+))",
    ),
    _Rule("@", r"(?:\w:(?!//)|:thin:\w{1,64}/)(?P<value>[^\s:@\"]{1,128}+)(?<!<SECRET>)@(?!sha256)(?=[\w<(/])"),
]

# The masks take these out of templates, so only values and example lines need them.
_IN_VALUES = [
    _Rule("@", r"://(?P<value>[^\s/:@]*+:(?:(?!://)[^\s\"])+|[^\s/:@]++)@"),
    _Rule("hooks.slack.com /bot", r"(?:hooks\.slack\.com/\w++/|/bot\d++:)(?P<value>[\w/-]++)"),
    _Rule("code cvv cvc", r"(?:(?:verification|security|login) code(?: is)?|\bcv[vc]):? (?P<value>\d{3,8})\b"),
    _Rule("sig= code= sid=", r"[?&](?:sig|code|sid)=(?P<value>[^\s&\"]++)"),
    _Rule(  # a word with a digit in it, straight after the name
        "pass secret token key otp pin",
        rf"(?:{_STRONG}|\botp|\bpin) (?P<value>(?=[^\s\d]{{0,64}}+\d)(?=\S{{4}}){_BARE})",
    ),
    _Rule(
        "phone mobile tel msisdn card 电话 電話 手机 手機 卡号 卡號",
        rf"(?:phone|mobile|msisdn|{_PART}(?:tel\b|card)|电话|電話|手[机機]|卡[号號])[a-z_]{{0,8}}+\W{{0,8}}?"
        r"(?P<value>[+(]?\d[\d ().-]{5,22}\d)",
    ),
]
_PHONE = re.compile(
    r"(?=[+(\d])(?<!\w)(?<!\d\.)(?:\+[1-9](?:[ ().-]{0,2}\d){8,14}|\(\d{3}\) ?\d{3}[ -]\d{4}|\d{3}[.-]\d{3}[.-]\d{4}"
    r"|(?:86)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}|0\d{2,3}-\d{7,8}"
    r"|[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dXx])(?![\w-]|\.\d)",  # the last is a Chinese identity number
    re.ASCII,
)
_EMAIL = re.compile(
    r"(?<![\w.+%À-ɏ-])[\w.+%À-ɏ-]{1,64}+(?:'[\w.+%-]{1,64}+)?@[\wÀ-ɏ-]{1,63}+(?:\.[\w-]{1,63}){0,8}\.[a-z]{2,24}",
    re.I | re.A,
)
# In a look-ahead, so that a number before or after a card does not hide it.
_CARD = re.compile(r"(?=[2-6])(?<!\w)(?<!\d\.|_-)(?=(\d{13,19}|\d{4}([ -])\d{4,6}\2\d{4,5}(?:\2\d{1,4}){0,2})\b)", re.A)
_ESCAPE = re.compile(r"(?<!\\)\\++(?:u([0-9a-fA-F]{4})|([/nrt]))|(?:%(?:25)?|\\x)([2-7][0-9a-fA-F])")


class _Rules:
    def __init__(self, rules: list[_Rule]) -> None:
        self._rules, self._gate = rules, Gate([rule.signs for rule in rules])

    def edits(self, text: str) -> list[Edit]:
        patterns = (self._rules[number].pattern for number in self._gate.open_rules(text))
        return [(*found.span("value"), SECRET) for pattern in patterns for found in pattern.finditer(text)]


_WORD_RULES, _ALL_RULES = _Rules(_IN_WORDS), _Rules(_IN_WORDS + _IN_VALUES)
SECRET_SIGNS = [rule.signs for rule in _IN_WORDS]


def secrets_in_words(text: str) -> list[Edit]:
    """The secrets that the masks do not take out."""
    return without_overlaps(edits) if (edits := _WORD_RULES.edits(text)) else []


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    total = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return 13 <= len(digits) <= 19 and total % 10 == 0


def _cards(text: str) -> Iterator[Edit]:
    for found in _CARD.finditer(text):
        number = found[1]
        if not _passes_luhn(number):  # the last group may be what follows the card
            number = number.rpartition(found[2] or " ")[0]
        if _passes_luhn(number):
            yield found.start(), found.start() + len(number), SECRET


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[3]
    character = chr(int(code, 16)) if code else "/" if escape[2] == "/" else " "
    return "?" if "\ud800" <= character <= "\udfff" else character


class Redactor:
    """Masks the secrets in raw text, and leaves the rest as it is."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = [compile_pattern(pattern) for pattern in patterns]

    def own_secrets(self, text: str) -> list[Edit]:
        """What the user's patterns find."""
        return without_overlaps(edit for pattern in self._patterns for edit in edits_by_pattern(pattern, SECRET, text))

    def secrets(self, text: str) -> list[Edit]:
        return without_overlaps([*self._as_written(text), *self._behind_escapes(text)])

    def redact(self, text: str) -> str:
        return apply_edits(text, self.secrets(text))

    def _as_written(self, text: str) -> Iterator[Edit]:
        yield from self.own_secrets(text)
        yield from _ALL_RULES.edits(text)
        yield from ((*found.span(), SECRET) for found in _PHONE.finditer(text))
        yield from ((*found.span(), "<EMAIL>") for found in (_EMAIL.finditer(text) if "@" in text else ()))
        yield from _cards(text)

    def _behind_escapes(self, text: str) -> Iterator[Edit]:
        """JSON's and URLs' escapes can hide a name or its `=`: `\\u5bc6\\u7801`, `\\npass=`, `token%3D`."""
        escapes = [(*found.span(), _unescaped(found)) for found in _ESCAPE.finditer(text)]
        if not escapes:
            return
        shrunk = [0, *accumulate(stop - start - 1 for start, stop, _ in escapes)]
        places = [start - before for (start, _, _), before in zip(escapes, shrunk, strict=False)]
        for start, stop, slot in self._as_written(apply_edits(text, escapes)):
            yield start + shrunk[bisect_left(places, start)], stop + shrunk[bisect_left(places, stop)], slot

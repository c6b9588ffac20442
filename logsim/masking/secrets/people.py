"""A person's text, name or address where a phrase announces it, and no key: `review from amy: ...`."""

from collections.abc import Iterator

from logsim.masking.edits import Edit
from logsim.masking.secrets._keys import ASSIGNED
from logsim.masking.secrets.announced import mask_announced
from logsim.masking.secrets.causes import mentions_failure
from logsim.masking.secrets.extents import CAPITALISED
from logsim.masking.secrets.personal import CHINESE_NAME, has_words
from logsim.masking.secrets.rules import Rule, as_text, each_pair
from logsim.masking.secrets.values import CHINESE, NUMBER, QUOTED
from logsim.scan.secret_names import Kind

_SOMEONE = r"(?:(?:user|customer|room|channel) )?(?!<IP>|<HOST>|\d++\.|server|peer|node|broker|kernel)[^\s:]{1,60}+"
_NAME = rf"{CAPITALISED}(?: {CAPITALISED}){{1,3}}"


class _Phrase(Rule):
    """What follows the group `mark` is judged as the value of a key of that kind, unless a failure comes before it."""

    def __init__(self, hints: str, pattern: str, kind: Kind, marks: str = "") -> None:
        super().__init__(hints, pattern, marks)
        self._kind = kind

    def edits(self, text: str) -> Iterator[Edit]:
        values = (
            (self._kind, ASSIGNED, found.start("mark"), found.end())
            for found in self.compiled.finditer(text)
            if found.end() < len(text) and not mentions_failure(text[max(found.start() - 40, 0) : found.end()])
        )
        return mask_announced(text, values)


RULES = [
    _Phrase(
        each_pair("message|comment|review|query|question|feedback|sms|reply", " from | by | to ")
        + "| says| said| wrote| asked",
        rf"\b(?:(?:message|comment|review|query|question|feedback|sms|reply) (?:from|by|to) {_SOMEONE}"
        rf"(?: (?:in|on|to) {_SOMEONE})?|(?<= )(?<!server )(?<!host )(?<!peer )(?:says|said|wrote|asked))(?P<mark>: )",
        marks=": ",
        kind=Kind.TEXT_IF_PROSE,
    ),
    _Phrase("searched for ", r"searched for(?P<mark> )(?![\"'`]|\S++ in [/<])", kind=Kind.TEXT),
    _Phrase(  # these keys are a person's text only after a word that says so
        each_pair("term|input|description|message|reply", ":|="),
        r"\b(?:(?:search\w*+|autocomplete|suggest\w*+|translat\w++)\b.{0,60}?\b(?:term|input)"
        r"|(?:chat\b|conversation\b|contact form|(?:sms|llm|ticket)(?= ))"
        r".{0,60}?\b(?:description|message|reply|input))"
        r"(?P<mark>[:=] ?)",
        marks="search|autocomplete|suggest|translat|chat|sms |conversation|llm |ticket |contact form",
        kind=Kind.TEXT,
    ),
    _Phrase(
        "说：|说:|說：|說:|消息：|消息:",
        r"(?=[说說消发收来])(?:[说說](?<!来说)|(?:^|(?<=[\s，,\]】]))消息|(?:发[送来]|收到|来自)[^\s：:，]{1,20}?消息)"
        r"(?P<mark>[:：] ?)",
        kind=Kind.TEXT_IF_PROSE,
    ),
    Rule(
        "收件人|收货人|联系人|姓名",
        rf"(?:收件人|收货人|联系人|姓名)[是为 ](?P<value>{CHINESE_NAME.source})(?![{CHINESE}])",
        judge=as_text,
    ),
    _Phrase(
        "内容是|内容为", "(?:输入|消息|短信|评论|留言|反馈)的?内容(?P<mark>[是为])(?=[^:：=])", kind=Kind.TEXT_IF_PROSE
    ),
    Rule(  # several words where a parser wanted a number or the like
        'input string|string to |with base |string "|string \\|parsing "|parsing \\',
        r"(?:for input string:|convert string to \w++:|with base \S++|(?:from|unmarshal) string"
        rf"|strconv\.\w++: parsing) (?P<value>{QUOTED})",
        judge=lambda found: as_text(found) if " " in found["value"] and has_words(found["value"]) else (),
    ),
    _Phrase("地址是|地址为|地址 ", "地址(?P<mark>[是为 ])(?=[^:：=])", kind=Kind.ADDRESS_IF_POSTAL),
    Rule(
        "with name | named ",
        rf"\b(?:user|customer|patient|contact|member|employee|student) (?:with name|named) [\"']?(?P<value>{_NAME})",
        marks="user|customer|patient|contact|member|employee|student",
        judge=as_text,
    ),
    Rule(  # `Amy Pond <amy@example.org>`
        "@|<email>",
        rf"(?<![\w.-])(?P<value>{_NAME})\"? <(?:<EMAIL>|[\w.+-]{{1,64}}+@)",
        marks=" <",
        judge=as_text,
    ),
    Rule(
        each_pair(" ", "street|road|lane|boulevard|terrace|st.|st,|ave |ave,|ave.|avenue|rd.|rd,|blvd"),
        rf"(?=[\d<])(?<![\w.])(?P<value>{NUMBER}[a-z]? (?:{CAPITALISED} ){{1,3}}"
        r"(?-i:Street|Avenue|Road|Lane|Boulevard|Terrace|Blvd|Ave(?=[ .,])|(?:St|Rd)(?=[.,])))\b",
        judge=as_text,
    ),
]

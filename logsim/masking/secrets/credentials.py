"""The value after a secret's name: where it ends, and when it is no secret."""

import re
from collections.abc import Iterable

from logsim.masking.edits import Edit
from logsim.masking.secrets._keys import ASSIGNED, FLAG, LISTED
from logsim.masking.secrets.causes import follows_failure
from logsim.masking.secrets.rules import SECRET, Pattern
from logsim.masking.secrets.values import NUMBER, QUOTE, SCHEME, SLOT, VALUE, is_plain, is_state
from logsim.scan.secret_names import Kind

_VALUE = Pattern(VALUE)
_COOKIES = Pattern(r"""[^"'\s\\=]{1,200}+=[^"'\n\x03]*+""")
_MORE_WORDS = Pattern(r"(?: [a-z]{2,20}+){1,23}+(?=[,;)\]\"\\]|\n|$| \w+=)")
_CLAUSE = Pattern(rf"\W{{0,2}}: (?!{SCHEME}(?-i:[a-z]*+[A-Z\d<]))(?-i:[a-z]{{2,15}}+)[:,]? [^\s=]++(?!=)")

_END = r"""(?=\\*+["'\x03]|[,;:)\]}]?(?:\s|$)|[,;&]\w)"""
_OPEN = rf"\W{{1,12}}?(?:{QUOTE}|\x02)?"
_LABEL = rf"(?:(?-i:[a-z0-9.-])|{SLOT})++"  # of a Kubernetes object
_FILE = (
    r"(?:<PATH>|(?:~|\.\.?|/(?:etc|home|root|var|run|opt|usr|tmp|srv|mnt|app|data|users|secrets?|certs?))/[\w./@-]*+"
    r"|[a-z]:\\[\w\\.-]*+|[\w./-]{1,80}\.(?:pem|key|crt|json|pub|jks))"
)
_OF_KUBERNETES = (
    r"not found|(?:is|was) (?:forbidden|invalid|missing|not)|already exists|does(?:n't| not) (?:exist|contain|have)"
    r"|(?:in|from) (?:the )?namespace|(?:successfully )?(?:created|deleted|updated|configured|unchanged|synced)"
)

# (how the key ends, what follows the key, what else the text must hold)
_HARMLESS = [
    (Pattern(f"(?:{key})$"), Pattern(value), Pattern(context))
    for key, value, context in (
        (r"(?<![;\w])(?:old)?pwd", rf"{_OPEN}(?:{_FILE}|/[a-z/]*+){_END}", ""),
        (r"key|credentials?|creds|secrets?", rf"{_OPEN}{_FILE}{_END}", ""),
        (r"(?:token|key|secret|credential|cookie)s", rf"{_OPEN}{NUMBER}{_END}", ""),
        (r"(?<![\w-])(?:pass|auth)", rf"{_OPEN}(?:\d{{1,3}}|<NUM>){_END}", ""),
        (r"session_?id", rf"{_OPEN}(?:\dx[\da-f]{{1,16}}|<HEX>){_END}", ""),  # ZooKeeper's
        (r"", r":&\w++\{", ""),  # Go prints a nested struct so, and its fields are judged on their own
        (r"(?-i:\bPASS)", r": test", ""),
        (
            r"auth",
            rf"{_OPEN}(?:(?:basic|bearer)(?! [^\s=]++(?!=\S))|ldap|oauth|oidc|saml|sasl|password|m?tls){_END}",
            "",
        ),
        # The name of a Kubernetes secret, and the key of an object or of a cache's entry.
        (r"secret(?:_?id)?s?|(?<![\w-])key", rf"{_OPEN}{_LABEL}(?:/{_LABEL})++{_END}", ""),
        (r"secrets?", rf"{_OPEN}{_LABEL}{QUOTE}? (?:{_OF_KUBERNETES})", ""),
        (
            r"(?<![\w-])secrets?",
            rf"{_OPEN}(?:(?-i:[a-z]++)|(?=[\w.<>]*-){_LABEL}|{SLOT}){_END}",
            r"namespace|\bkube|k8s|\bpods?\b|volume|configmap|ingress|reconcil|service ?account|\bns=",
        ),
        (
            r"\b(?:get|fetch|find|read|load|creat|delet|updat|patch|sync|mount|watch|retriev|found|missing)\w* "
            r"(?:\w+ )?secret",
            rf" {QUOTE}{_LABEL}{QUOTE}",
            "",
        ),
        (r"(?<![\w-])key", rf"{_OPEN}(?:[\w.:/-]|{SLOT})++{_END}", r"partition|topic|bucket|\bcache\b"),
        (r"(?<![\w-])key", r": '[\w.\[\]<>]++' error:", ""),  # Go's validator names a field so
        (r"(?<![\w-])key", rf"{_OPEN}(?-i:[a-z_]{{2,20}}):(?:[\w.:-]|{SLOT})++{_END}", ""),
        (r"(?<![\w-])key", rf"{_OPEN}(?:[\w.:/-]|{SLOT})++{QUOTE}?,? ?{QUOTE}?val(?:ue)?{QUOTE}?[=:]", ""),
    )
]
_NAMES_A_TOPIC = Pattern(
    r"(?:(?<![\w.-])(?:auth|authorization|keys?|signature)(?: header)?|/[\w.-]++)$"
)  # `auth: server unreachable`
_STATEMENT = Pattern(r"\b(?:select|insert into|returning|columns?|fields?)\b")


def _is_harmless(text: str, key_stop: int) -> bool:
    key_start = max(key_stop - 40, 0)
    return any(
        value.compiled.match(text, key_stop)
        and key.compiled.search(text, key_start, key_stop)
        and context.compiled.search(text, max(key_stop - 500, 0), key_stop + 500)
        for key, value, context in _HARMLESS
    )


def _is_clause(text: str, key_stop: int) -> bool:
    if not _CLAUSE.compiled.match(text, key_stop):
        return False
    return bool(_NAMES_A_TOPIC.compiled.search(text, max(key_stop - 40, 0), key_stop)) or follows_failure(
        text, key_stop
    )


def _with_more_words(text: str, key: str, value: re.Match[str]) -> int:
    """The end of a password of several words, as in `passphrase: correct horse battery`."""
    if value[0].replace("<ID>", "x").isalpha() and (more := _MORE_WORDS.compiled.match(text, value.end())):
        is_sentence = any(map(is_plain, more[0].split()))
        if key.endswith(("phrase", "mnemonic")) or (key.endswith("password") and not is_sentence):
            return more.end()
    return value.end()


def named_secret(text: str, kind: int, form: int, key_stop: int, start: int) -> Iterable[Edit]:
    key = text[max(key_stop - 20, 0) : key_stop].lower().removesuffix(" header")
    if form == FLAG and text[start] in "-|":
        return ()
    if form not in (ASSIGNED, FLAG) and kind != Kind.SECRET and not key.endswith(("authorization", "cookie")):
        return ()
    if form == ASSIGNED and key.endswith("cookie") and (cookies := _COOKIES.compiled.match(text, start)):
        return [(start, cookies.end(), SECRET)]
    value = _VALUE.compiled.match(text, start)
    if not value or is_state(value) or _is_harmless(text, key_stop) or _is_clause(text, key_stop):
        return ()
    if form == LISTED and (
        text.startswith(":", value.end()) or _STATEMENT.compiled.search(text, max(key_stop - 500, 0), key_stop)
    ):
        return ()
    return [(start, _with_more_words(text, key, value) if ":" in text[key_stop:start] else value.end(), SECRET)]

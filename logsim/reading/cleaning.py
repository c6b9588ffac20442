"""Takes out what terminals, rsyslog and editors add to a text, so that it reads the same as a clean one."""

import re
import unicodedata

_SEQUENCE = r"\[[0-?]{0,64}+[ -/]{0,4}+[@-~]|\(B"
_TERMINAL_CODE = re.compile(rf"\x1b(?:{_SEQUENCE}|\][^\x07\x1b\n]*+(?:\x07|\x1b\\))")
# rsyslog writes a control character as # and three octal digits.
_ESCAPED_CODE = re.compile(f"#033(?:{_SEQUENCE})")
_ESCAPED_TRACE = re.compile(r"#012(?:#011|  |#0 |[^\s#]{1,300}:in )")
# No-break spaces; and STX, with which only `keys_message` may mark a value for the masker.
_AS_SPACE = re.compile("[\xa0\u2007\u202f\x02]")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_BLANK = "".join(map(chr, range(33)))


def without_colours(text: str) -> str:
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def _without_syslog_escapes(text: str) -> str:
    """Line ends come back only where an indented line shows them to be escapes, and not `order #0123`."""
    if "#0" not in text:
        return text
    text = _ESCAPED_CODE.sub("", text)
    return text.replace("#012", "\n").replace("#011", "\t") if _ESCAPED_TRACE.search(text) else text


def cleaned(text: str) -> str:
    """In NFC. Empty if there is nothing to see."""
    text = _without_syslog_escapes(without_colours(text)).lstrip("\0\ufeff")
    text = _AS_SPACE.sub(" ", text)
    if not text.isascii():  # in pieces, since sorting a run of accents takes quadratic time
        text = "".join(unicodedata.normalize("NFC", text[at : at + 2048]) for at in range(0, len(text), 2048))
    return text if is_visible(text) else ""


def is_visible(text: str) -> bool:
    return any(map(str.isprintable, text.replace(" ", "")))


def is_binary(text: str) -> bool:
    """Text may use a control character or two as separators, and NULs as padding."""
    start = (text.lstrip("\0").rstrip(_BLANK) or text)[:512]
    controls = _CONTROL.findall(start)
    return len(controls) > 2 + len(start) // 20 and ("\0" in controls or len(set(controls)) > 2)

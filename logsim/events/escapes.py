"""What terminals, rsyslog and container runtimes add to a line."""

import re

# A container runtime splits a long line into fragments marked P, and a last one marked F.
CRI_PREFIX = re.compile(r"\d{4}-\d\d-\d\dT[\d:.Z+-]{8,30} (?P<stream>stdout|stderr) (?P<mark>[FP])(?: |$)", re.ASCII)
# What `docker compose logs` and `kubectl logs --prefix` put before JSON. Before plain text, it is part of the header.
TOOL_PREFIX = re.compile(
    r'(?:(?P<compose>[\w.-]{1,100}?)[-_]\d++ ++\| |\[pod/[\w.-]++/(?P<container>[\w-]++)\] )(?=\{")', re.ASCII
)

_SEQUENCE = r"\[[0-?]{0,64}+[ -/]{0,4}+[@-~]|\(B"
_TERMINAL_CODE = re.compile(rf"\x1b(?:{_SEQUENCE}|\][^\x07\x1b\n]*+(?:\x07|\x1b\\))")
# rsyslog writes a control character as # and three octal digits.
_ESCAPED_CODE = re.compile(f"#033(?:{_SEQUENCE})")
_ESCAPED_TRACE = re.compile("#012(?:#011|  )")


def without_colours(text: str) -> str:
    return _TERMINAL_CODE.sub("", text) if "\x1b" in text else text


def without_syslog_escapes(text: str) -> str:
    """Line ends come back only where an indented line shows them to be escapes, and not `order #0123`."""
    if "#0" not in text:
        return text
    text = _ESCAPED_CODE.sub("", text)
    return text.replace("#012", "\n").replace("#011", "\t") if _ESCAPED_TRACE.search(text) else text

"""Stack traces of Java, Python, Go, Node and .NET: their frames, and the type of their root cause.

`_layout.pyx` must stop at every line that FRAME, EXCEPTION or OPENS_TRACE matches.
"""

import re

FRAME_MESSAGE = "(a stack frame in a record of its own)"
TRACEBACK = "Traceback (most recent call last):"
PYTHON_CHAIN = ("During handling of the above exception", "The above exception was the direct cause")

_TYPE = r"(?:[\w$]{1,100}+\.){0,20}+(?:<locals>\.)?[\w$`]{1,100}+"
_ERROR_TYPE = r"(?:[\w$]{1,100}+\.){0,20}+(?=[A-Z])[\w$]{0,100}(?:Exception|Error)"
_EXCEPTION = rf"(?!\d)((?:[\w$]{{1,100}}+\.){{1,20}}+[A-Z][\w$]*+(?=:|\r?$)|{_ERROR_TYPE}(?=:| \[|\r?$))"
_AT_FRAME = (
    r"at (?:[^\s(]++\([^)\n]*+\)"  # Java and .NET
    r"|.{1,500}(?:[A-Za-z_>]:\d++:\d++\)?| \((?:<anonymous>|native|index \d++)\))(?: \{|,)?\r?$)"  # Node
)
_GO_CALL = (
    r"(?=[\w./-]++[(\[])(?:(?=panic\(|[\w/-]++\.)\S{1,300}\((?:\.\.\.|\{*+0x[0-9a-fx?{}, ._]{1,500}+)\)"
    r"|(?=main\.|runtime\.|[\w.-]++/|\w++\.\(\*)\S{1,300}\(\))$"
)
_OTHER_FRAMES = (
    r'File "[^"]*+", line \d++(?:, in .*+)?$',
    re.escape(TRACEBACK),
    *PYTHON_CHAIN,
    r"\[Previous line repeated \d",
    r"\.\.\. \d++ (?:more|common frames|lines matching)",
    r"--- End of ",
    r"goroutine \d++ (?:gp=.{1,60})?\[",
    r"\[signal SIG",
    r"/\S{1,500}\.go:\d++(?: \+0x.*+)?$",
    r"created by (?:\S++ in goroutine \d++|(?:main\.|[\w.-]++/|\w++\.\(\*)\S++)$",
)

# These three match at the start of one line.
FRAME = re.compile(rf"(?:[ \t]|#011)*+(?:{_AT_FRAME}|{_GO_CALL}|{'|'.join(_OTHER_FRAMES)})", re.ASCII)
EXCEPTION = re.compile(_EXCEPTION, re.ASCII)
OPENS_TRACE = re.compile(r"(?:/|node:|file:)\S*:\d++$|.{0,1000}?(?:Exception|Error)\b", re.ASCII)  # frames may follow

_FIRST_FRAME = re.compile(rf"\n[ \t]++{_AT_FRAME}", re.ASCII | re.MULTILINE)
_CAUSED_BY = re.compile(rf"(?:\n[Cc]aused by:|--->(?: \(Inner Exception #\d+\))?|\[cause\]:) ({_TYPE})")
_EXCEPTION_LINE = re.compile(rf"^[ \t]*+{_EXCEPTION}", re.ASCII | re.MULTILINE)
_NAMED_EXCEPTION = re.compile(rf"(?<![\w$.])({_ERROR_TYPE})(?=:| \[|\r?$)", re.ASCII | re.MULTILINE)
_UNINDENTED_TYPE = re.compile(rf"\n({_TYPE})")
_FIRST_IN_GROUP = re.compile(r"\+-{16} 1 -{16}")
_TYPE_IN_GROUP = re.compile(rf"\| (?!Traceback |\w*ExceptionGroup\b|Exception Group )({_TYPE})")
_GO_PANIC = re.compile(r"\b(?:panic|fatal error)\b.{0,200}?: (runtime error: [a-z ]{1,80}[a-z])|\b(panic)\b")


def root_cause(text: str) -> str | None:
    """The type of the error that started it all, if the text holds a stack trace."""
    if "\n" not in text:
        return None
    if (start := text.find(TRACEBACK)) >= 0:  # Python prints the root cause first, the others last
        group = text.endswith("Exception Group ", 0, start) and _FIRST_IN_GROUP.search(text, start)
        found = _TYPE_IN_GROUP.search(text, group.end()) if group else _UNINDENTED_TYPE.search(text, start)
    elif frame := _FIRST_FRAME.search(text):
        if causes := _CAUSED_BY.findall(text):
            return str(causes[-1])
        above = text[max(frame.start() - 8192, 0) : frame.start()]
        found = _EXCEPTION_LINE.search(above) or _NAMED_EXCEPTION.search(above)
    else:
        found = _GO_PANIC.search(text, 0, 8192) if "\ngoroutine " in f"\n{text}" else None
    return found[found.lastindex or 0] if found else None

"""Stack traces of Java, Python, Go, Node, .NET, PHP and Ruby: their frames, and the type of their root cause."""

import re

FRAME_MESSAGE = "(a stack frame in a record of its own)"
BASE64_MESSAGE = "(a line of base64 on its own)"
TRACEBACK = "Traceback (most recent call last):"
PYTHON_CHAIN = ("During handling of the above exception", "The above exception was the direct cause")
PHP_STARTS = ("Stack trace:", "[stacktrace]", "[previous exception]")
_LOCAL_AT = ("在", "於", "场所", "場所", "위치:", "bei", "à", "en", "em", "в")  # how .NET says "at"
# How a frame starts, unless it is a call, a path or a number.
FRAME_STARTS = (
    *(
        "at ",
        'File "',
        "from /",
        "... ",
        "--- End ",
        "goroutine ",
        "[signal ",
        "[Previous ",
        "created by ",
        "thrown in ",
    ),
    *(TRACEBACK, *PYTHON_CHAIN, *PHP_STARTS, *(f"{word} " for word in _LOCAL_AT)),
)

_TYPE = r"(?:[\w$]{1,100}+\.){0,20}+(?:<locals>\.)?[\w$`]{1,100}+"
_ERROR_TYPE = r"(?:[\w$]{1,100}+\.){0,20}+(?=[A-Z])[\w$]{0,100}(?:Exception|Error)"
_EXCEPTION = rf"(?!\d)((?:[\w$]{{1,100}}+\.){{1,20}}+[A-Z][\w$]*+(?=:|\r?$)|{_ERROR_TYPE}(?=:| \[|\r?$))"
_PHP_TYPE = r"((?:\w{1,100}+\\){0,20}+(?=[A-Z])\w{0,100}(?:Exception|Error)): "
_RUBY_EXCEPTION = r"((?:[A-Z]\w{0,100}+::){1,9}+[A-Z]\w*+|[A-Z]\w{0,100}(?:Error|Exception))(?: \(|: )"
_AT_FRAME = (
    rf"(?:(?:{'|'.join(_LOCAL_AT)}) [A-Z]\w*+\.[^\s(]++\([^)\n]*+\)"
    r"|at (?:(?=[^\s(.]++\.)[^\s(]++\([^)\n]*+\)"  # Java and .NET
    r"|.{1,500}(?:[A-Za-z_>]:\d++:\d++\)?| \((?:<anonymous>|native|index \d++)\))(?: \{|,)?\r?$))"  # Node
)
_GO_CALL = (
    r"(?=[\w./-]++[(\[])(?:(?=panic\(|[\w/-]++\.)\S{1,300}\((?:\.\.\.|\{*+0x[0-9a-fx?{}, ._]{1,500}+)\)"
    r"|(?=main\.|runtime\.|[\w.-]++/|\w++\.\(\*)\S{1,300}\(\))$"
)
_PHP_FRAME = r"#\d++ (?:\{main\}|\[internal function\]|\S{1,500}\(\d++\): )"
_RUBY_FRAME = r"(?:from |\S{1,60}+ \([\w.]{1,20}+\) )?\S{1,500}:\d++:in [`']"
_OTHER_FRAMES = (
    _PHP_FRAME,
    _RUBY_FRAME,
    r"(?:Stack trace:|\[stacktrace\])$|thrown in \S++ on line \d",
    r'File "[^"]*+", line \d++(?:, in .*+)?$',
    re.escape(TRACEBACK),
    *PYTHON_CHAIN,
    r"\[Previous line repeated \d",
    r"\.\.\. \d++ (?:more|common frames|lines matching)",
    r"--- End of ",
    r"goroutine \d++ (?:gp=.{1,60})?\[",
    r"\[signal SIG",
    r"\S{1,500}\.go:\d++(?: \+0x.*+)?$",
    r"created by (?:\S++ in goroutine \d++|(?:main\.|[\w.-]++/|\w++\.\(\*)\S++)$",
)

# These three match at the start of one line.
FRAME = re.compile(rf"(?:[ \t]|#011)*+(?:{_AT_FRAME}|{_GO_CALL}|{'|'.join(_OTHER_FRAMES)})", re.ASCII)
EXCEPTION = re.compile(rf"{_EXCEPTION}|{_RUBY_EXCEPTION}|{_PHP_TYPE}", re.ASCII)
OPENS_TRACE = re.compile(r"(?:/|node:|file:)\S*:\d++$|.{0,1000}?(?:Exception|Error)\b", re.ASCII)  # frames may follow

_FIRST_FRAME = re.compile(rf"\n[ \t]++{_AT_FRAME}", re.ASCII | re.MULTILINE)
_CAUSED_BY = re.compile(rf"(?:\n[Cc]aused by:|--->(?: \(Inner Exception #\d+\))?|\[cause\]:) ({_TYPE})")
_EXCEPTION_LINE = re.compile(rf"^[ \t]*+{_EXCEPTION}", re.ASCII | re.MULTILINE)
_NAMED_EXCEPTION = re.compile(rf"(?<![\w$.])({_ERROR_TYPE})(?=:| \[|\r?$)", re.ASCII | re.MULTILINE)
_UNINDENTED_TYPE = re.compile(rf"\n({_TYPE})")
_FIRST_IN_GROUP = re.compile(r"\+-{16} 1 -{16}")
_TYPE_IN_GROUP = re.compile(rf"\| (?!Traceback |\w*ExceptionGroup\b|Exception Group )({_TYPE})")
_GO_PANIC = re.compile(r"\b(?:panic|fatal error)\b.{0,200}?: (runtime error: [a-z ]{1,80}[a-z])|\b(panic)\b")
_PHP_OBJECT = re.compile(r"\[object\] \(([\w\\]{1,200}+)\(code: ")
_PHP_EXCEPTION = re.compile(rf"(?<![\w\\]){_PHP_TYPE}", re.ASCII)
_FIRST_PHP_FRAME = re.compile(rf"\n{_PHP_FRAME}", re.ASCII)
_FIRST_RUBY_FRAME = re.compile(rf"\n(?:\[[\w-]{{1,64}}+\] )*+[ \t]*+{_RUBY_FRAME}", re.ASCII)
_RUBY_TYPE = re.compile(rf"(?<![\w:]){_RUBY_EXCEPTION}|\(([A-Z][\w:]{{0,200}}+)\)\r?$", re.ASCII | re.MULTILINE)

_CODE = re.compile(r"[(=\[^]|\w\.\w|^(?:raise|return|yield|await|import|from|assert|del)\b")
_BASE64_LINE = re.compile(r"(?=.*[G-Z])(?=.*[g-z])(?=.*[0-9])(?:[A-Za-z0-9+/]{64}|[A-Za-z0-9+/]{70})")  # PEM, OpenSSH

# On one line, what was a line end is a space, a bar, or an escape that nobody undid.
_WAS_LINE_END = r"(?:\s|\||\\[nrt]|#01[125]){1,40}+"
_FLAT_FRAME = r"at (?:[\w$/@<>`\[\]-]{1,200}+\.[^\s(]{1,300}+\([^()]{0,300}+\)|\S{1,200}+ \([^\s()]{1,300}:\d++:\d++\))"
_FLAT_BREAK = re.compile(rf"{_WAS_LINE_END}(?=({_FLAT_FRAME})|Caused by: |{re.escape(TRACEBACK)})", re.ASCII)
_FLAT_PYTHON_BREAK = re.compile(rf'{_WAS_LINE_END}(?=(File "[^"]{{1,300}}+", line \d)|{_EXCEPTION})', re.ASCII)
_NAMES_EXCEPTION = re.compile(r"(?:Exception|Error)\b")
LONGEST_FLAT_TRACE = 1 << 16  # characters searched


def stand_in(message: str, is_indented: bool, has_more: bool) -> str | None:
    """The built-in message for a frame that has come without its trace, or for what may be a private key's line."""
    if is_indented and _CODE.search(message):
        return FRAME_MESSAGE
    if (
        FRAME.match(message)
        and (not has_more or message.startswith(("at ", "File ")))
        and not _RUBY_TYPE.search(message[-300:])
    ):
        return FRAME_MESSAGE
    return BASE64_MESSAGE if len(message) <= 70 and _BASE64_LINE.fullmatch(message) else None


def unflattened(message: str) -> str | None:
    """A trace that has been flattened onto the message's line, on lines again."""

    def line_end(found: re.Match[str]) -> str:
        return "\n\t" if found[1] else "\n"

    text, breaks = _FLAT_BREAK.subn(line_end, message[:LONGEST_FLAT_TRACE])
    head, traceback, rest = text.partition(TRACEBACK)
    if traceback:
        return head + traceback + _FLAT_PYTHON_BREAK.sub(line_end, rest) if 'File "' in rest else None
    return text if breaks > 1 or (breaks and _NAMES_EXCEPTION.search(text.partition("\n")[0])) else None


def _above(frame: re.Match[str]) -> str:
    return frame.string[max(frame.start() - 8192, 0) : frame.start()]


def root_cause(text: str) -> str | None:
    """The type of the error that started it all, if the text holds a stack trace."""
    if "[object] (" in text and (objects := _PHP_OBJECT.findall(text)):
        return str(objects[-1]).replace("\\\\", "\\")
    if "\n" not in text:
        return None
    if (start := text.find(TRACEBACK)) >= 0:  # Python prints the root cause first, the others last
        group = text.endswith("Exception Group ", 0, start) and _FIRST_IN_GROUP.search(text, start)
        found = _TYPE_IN_GROUP.search(text, group.end()) if group else _UNINDENTED_TYPE.search(text, start)
    elif frame := _FIRST_FRAME.search(text):
        if causes := _CAUSED_BY.findall(text):
            return str(causes[-1])
        found = _EXCEPTION_LINE.search(_above(frame)) or _NAMED_EXCEPTION.search(_above(frame))
    elif frame := _FIRST_PHP_FRAME.search(text):  # PHP too prints the root cause first
        found = _PHP_EXCEPTION.search(_above(frame))
    elif ":in " in text and (frame := _FIRST_RUBY_FRAME.search(text)):
        found = _RUBY_TYPE.search(_above(frame))
    else:
        found = _GO_PANIC.search(text, 0, 8192) if "\ngoroutine " in f"\n{text}" else None
    return found[found.lastindex or 0] if found else None

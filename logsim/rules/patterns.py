"""Users' regular expressions. They run on RE2, so that no line can make one take long."""

import re
from collections.abc import Iterable
from typing import cast

_ENDS_QUOTED = re.compile(r"(?:\\Q.*?\\E|\\[^Q]|[^\\])*+\\Q.*", re.S)  # RE2 lets a last \Q stay open


def compile_pattern(pattern: str, key: str = "pattern") -> re.Pattern[str]:
    """Raises ValueError, with the setting's key and RE2's reason, for a pattern that it refuses."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return cast(re.Pattern[str], re2.compile(pattern, options))
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(f"{key}: `{pattern}` is not an RE2 pattern: {reason}") from None


def check_patterns(key: str, patterns: Iterable[str]) -> None:
    for pattern in patterns:
        if compile_pattern(pattern, key).search(""):
            raise ValueError(f"{key}: `{pattern}` matches empty text")


def compile_any(patterns: Iterable[str]) -> re.Pattern[str]:
    """One pattern that matches wherever any of these does, and nowhere if there are none."""
    groups = (f"(?:{pattern}\\E)" if _ENDS_QUOTED.fullmatch(pattern) else f"(?:{pattern})" for pattern in patterns)
    return compile_pattern("|".join(groups) or r"[^\s\S]")

"""The word lists of rules/, under their earlier names."""

from logsim.rules import outcomes, vocabulary

word_set = vocabulary.word_set
FAILURES = outcomes.FAILURES
FAILING_PHRASES = ("timed out", "is down", "are down", "went down", "is offline", "went offline")
BAD_STATES = outcomes.WORDS["bad_states"]
OTHER_OUTCOMES = BAD_STATES | frozenset(filter(str.isascii, outcomes.WORDS["other_outcomes"]))
DECISIONS = outcomes.WORDS["decisions"]
CHINESE_FAILURES = outcomes.CHINESE_FAILURES
CHINESE_NEGATIONS = outcomes.WORDS["negations"]
CHINESE_OUTCOMES = outcomes.WORDS["other_outcomes"] - OTHER_OUTCOMES
# Patterns for the words that say that a process, a disk or data has been lost.
DISASTERS = (
    *("panic(?:ked)?", "fatal", "segfault", "segmentation fault", "sig(?:segv|abrt|kill)", "core dumped"),
    *(
        "crash(?:ed)?",
        r"oom-?kill\w*",
        r"out ?of ?memory\w*",
        "no space left",
        "disk (?:is )?full",
        "corrupt(?:ed|ion)?",
    ),
)
CHINESE_DISASTERS = ("崩溃", "宕机", "内存溢出", "磁盘已满", "磁盘空间不足")

STATE_KEYS = outcomes.WORDS["state_keys"]
ERROR_KEYS = outcomes.WORDS["error_keys"]
SUCCESS_KEYS = outcomes.WORDS["success_keys"]
ATTEMPTS = outcomes.WORDS["attempts"]
COUNTED_FAILURES = outcomes.WORDS["counted_failures"]
READINESS = outcomes.WORDS["readiness"]
FUNCTION_WORDS = vocabulary.FUNCTION_WORDS
NAMES_WITH_DIGITS = vocabulary.NAMES_WITH_DIGITS
MEASURE_WORDS = " ".join(sorted(vocabulary.WORDS["measure_words"]))
HTTP_METHODS = tuple(sorted(vocabulary.HTTP_METHODS))

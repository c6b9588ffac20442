"""The names of rules/levels.py, where they were before."""

from logsim.rules.levels import CHOSEN_FIELD_LEVELS, FIELD_LEVEL_WORDS, LEVELS, SCALES, SYSLOG_LEVELS, Scale

__all__ = ["CHOSEN_FIELD_LEVELS", "FIELD_LEVEL_WORDS", "LEVELS", "SCALES", "SYSLOG_LEVELS", "Scale"]

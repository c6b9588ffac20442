"""The names of rules/levels.py, where they were before."""

from logsim.rules.levels import *  # noqa: F403

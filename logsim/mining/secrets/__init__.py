"""Finds secrets, and a person's text, name or address, by rules/secrets.toml. docs/secrets.md has the promises."""

from logsim.mining.secrets.redactor import Redactor, secrets_in_words, secrets_that_masks_uncover
from logsim.rules.secrets import SECRET, TEXT

__all__ = ["SECRET", "TEXT", "Redactor", "secrets_in_words", "secrets_that_masks_uncover"]

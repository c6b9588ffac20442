"""Finds secrets, and what a key announces as a person's text, name or address. docs/secrets.md has the rules."""

from logsim.masking.secrets.redactor import Redactor, secrets_in_words
from logsim.masking.secrets.rules import SECRET, TEXT

__all__ = ["SECRET", "TEXT", "Redactor", "secrets_in_words"]

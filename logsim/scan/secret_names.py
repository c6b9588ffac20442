"""Forwards to rules/secrets.py."""

from logsim.rules.secrets import Kind

__all__ = ["Kind"]

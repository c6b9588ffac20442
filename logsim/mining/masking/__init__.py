"""Replaces the values and the secrets in a message with slots."""

"""Bytes to events: envelopes, headers, levels and stack traces."""

"""Serves the page and the commands, from one state or from the whole group."""

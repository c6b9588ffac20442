"""Counts over time: what a state, a set of files or a group of replicas can be asked."""

"""Finds templates by meaning. Only `transformer`, `encoder`, `cache` and `finder` import the `semantic` extra."""

"""Recognisers that the header finder and the masker share. One that finds nothing returns NULL."""

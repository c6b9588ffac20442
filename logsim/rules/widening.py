"""The word lists of widening.toml."""

from logsim.rules.tables import read_table
from logsim.rules.vocabulary import WordList, word_set

WORDS = {name: word_set(entry.words) for name, entry in read_table("widening", dict[str, WordList]).items()}

"""Templates for the messages that no alignment of words would join: shuffled pairs, SQL, free text, and floods."""

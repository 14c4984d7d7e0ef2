"""The names that a script uses, read from its syntax tree, whatever kind of record holds it."""

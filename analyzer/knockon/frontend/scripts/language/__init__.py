"""JavaScript's statements, expressions, variables and functions."""

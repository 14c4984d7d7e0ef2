"""JavaScript to IR."""

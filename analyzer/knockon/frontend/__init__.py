"""Records to IR."""

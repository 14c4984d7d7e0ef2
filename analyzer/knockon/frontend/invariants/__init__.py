"""The invariant language, from text to typed formulas."""

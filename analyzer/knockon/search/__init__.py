"""The one search: checks state claims, and `decide` confirms them, rules them out, or says why it cannot."""

"""Bytes to plain records, one module a format. Knows nothing of rules."""

"""Symbolic tables: the rows at the start, the changes to them, and queries."""

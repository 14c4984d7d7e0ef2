"""Invariants and goals on concrete rows."""

"""Symbolic execution of a save and its cascade, and the conversation with Z3."""

"""Finds saves that exercise every rule, and records them as cases."""

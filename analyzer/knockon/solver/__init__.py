"""Runs a save on symbolic records. The only package that imports z3."""
